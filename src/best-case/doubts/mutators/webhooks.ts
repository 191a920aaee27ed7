// Mutating webhooks. The API shows which objects each one changes, but not how. Match conditions are CEL, which podfit
// does not run, so they count as met.
import { derived, type Cluster } from '../../../cluster/cluster.js'
import type { Fields } from '../../../cluster/policies/fields.js'
import { CLAIM, scopeOf, type Scope } from '../../../cluster/policies/rule.js'
import { nameOf } from '../../../kube/objects.js'
import type { DoubtKind } from '../../doubt.js'
import { knownWebhooks, type Engine, type KnownWebhook } from './known-webhooks.js'
import { declareHarmless, mutatorKind, whyUnread, type Mutator } from './mutator.js'
import type { Reach } from './reach.js'
import { abilities, isPowerful } from './relaxations.js'
import { seenInNamespace, unreadEvidence } from './running-pods.js'
import { union, writing } from './touches.js'

interface Webhook {
  name: string
  scope: Scope
  known: KnownWebhook | undefined
  /** `harmlessMutators` lists it, or its configuration. */
  isHarmless: boolean
  dryRunShows: boolean
}

const webhooksOf = derived(['MutatingWebhookConfiguration'], (cluster) => {
  const harmless = new Set(cluster.config.harmlessMutators)
  return cluster.list('MutatingWebhookConfiguration').flatMap(({ webhooks = [], ...configuration }) => {
    const names = [nameOf(configuration), ...webhooks.map(({ name = '' }) => name)]
    return webhooks.map(({ name = '', rules = [], readsRequester, ...selectors }): Webhook => {
      const known = knownWebhooks.find(
        (each) => each.name.test(name) && names.some((other) => each.beside?.test(other) ?? true),
      )
      return {
        name,
        scope: scopeOf({ ...selectors, resourceRules: rules }),
        known,
        isHarmless: harmless.has(name) || harmless.has(nameOf(configuration)),
        dryRunShows: !readsRequester && !known?.differsInDryRun,
      }
    })
  })
})

/** What an engine's webhooks say of a pod. */
export interface EngineWebhooks {
  /** One of them applies to the pod. */
  reaches: boolean
  /** It has webhooks, and their selectors or `harmlessMutators` rule the pod out. */
  rulesOut: boolean
  dryRunShows: boolean
}

const notInstalled: EngineWebhooks = { reaches: false, rulesOut: false, dryRunShows: true }

/** Rules do not rule a pod out, since Kyverno rewrites them for each new policy. */
export function engineWebhooks(engine: Engine, reach: Reach): EngineWebhooks {
  const all = webhooksOf(reach.context.cluster).filter(({ known }) => known?.engine === engine)
  if (all.length === 0) return notInstalled
  const active = all.filter(({ isHarmless }) => !isHarmless)
  const reaches = active.some(({ scope }) => reach.matches({ all: [scope] }))
  const mayReach =
    active.length === all.length &&
    active.some(({ scope }) => reach.matches({ all: [{ ...scope, kinds: undefined }] }, true))
  return {
    reaches,
    rulesOut: all.length > 0 && !reaches && !mayReach,
    dryRunShows: all.every((each) => each.dryRunShows),
  }
}

export const installedEngines = (cluster: Cluster): Engine[] =>
  webhooksOf(cluster).flatMap(({ known, isHarmless }) => (isHarmless ? [] : (known?.engine ?? [])))

const addsTolerations = writing('tolerations')

const unfamiliar = (seen?: Fields): DoubtKind =>
  mutatorKind(
    (name) => [
      `the mutating webhook ${name} applies to the pod, and may add a toleration` +
        (seen ? `; running pods of this namespace show that it may also ${abilities(seen)}` : ''),
      `if it changes no placement field, add ${name} to harmlessMutators in the configuration`,
    ],
    { standing: true },
  )

const familiar = (fields: Fields): DoubtKind =>
  mutatorKind(
    (name) => [`the mutating webhook ${name} applies to the pod, and may ${abilities(fields)}`, declareHarmless(name)],
    { standing: true },
  )

function knownMutators({ name, known, dryRunShows }: Webhook, reach: Reach): Mutator[] {
  const { fields, tolerates, when } = known ?? {}
  if ((!fields && !tolerates) || when?.(reach) === false) return []
  const kind = familiar(union([fields ?? {}, tolerates ? addsTolerations : {}]))
  return [{ kind, name, dryRunShows, ...fields, tolerates: tolerates && ((taint) => tolerates(taint, reach.pod)) }]
}

export const reachingWebhooks = (reach: Reach): Webhook[] =>
  webhooksOf(reach.context.cluster).filter(({ scope }) => reach.matches({ all: [scope] }))

/** Whether podfit does not know what the webhook does to this pod. */
export const isOpenTo = ({ known }: Webhook, reach: Reach): boolean =>
  !known || known.isOpen === true || known.isOpen?.(reach) === true

/** Whether some webhook, listed as harmless or not, may change a placement field of any pod. */
export const hasPlacementWebhook = (cluster: Cluster): boolean =>
  hasUnfamiliarWebhook(cluster) ||
  webhooksOf(cluster).some(({ known }) => known?.engine ?? known?.fields ?? known?.tolerates)

export function webhookMutators(reach: Reach): Mutator[] {
  const { pod, context } = reach
  const reaching = reachingWebhooks(reach).filter(({ isHarmless }) => !isHarmless)
  const open = reaching.filter((webhook) => isOpenTo(webhook, reach))
  const unread = reach.canChange ? whyUnread('MutatingWebhookConfiguration', context.cluster, false) : undefined
  if (reaching.length === 0 && !unread) return []
  const seen = open.length > 0 || unread ? seenInNamespace(pod.namespace, context) : undefined
  const fields = union([addsTolerations, seen ?? {}])
  return [
    ...(unread ? [{ kind: unread, name: 'MutatingWebhookConfiguration', dryRunShows: false, ...fields }] : []),
    ...reaching.flatMap((webhook) => knownMutators(webhook, reach)),
    ...open.map(({ name, dryRunShows }) => ({ kind: unfamiliar(seen), name, dryRunShows, ...fields })),
    ...(open.length > 0
      ? unreadEvidence(
          pod.namespace,
          context,
          open.every((each) => each.dryRunShows),
        )
      : []),
  ]
}

/** Whether a webhook may overwrite fields that podfit cannot name. The known ones, except engines, only add to an object. */
export const mayOverwrite = (reach: Reach): boolean =>
  reach.context.cluster.incompleteKinds.has('MutatingWebhookConfiguration') ||
  webhooksOf(reach.context.cluster).some(
    ({ known, scope }) => (!known || known.isOpen === true || known.fields) && reach.matches({ all: [scope] }),
  )

/** Whether what running pods show can matter anywhere in the cluster. */
export const hasUnfamiliarWebhook = (cluster: Cluster): boolean =>
  cluster.incompleteKinds.has('MutatingWebhookConfiguration') ||
  webhooksOf(cluster).some(
    ({ known, scope }) => (!known || known.isOpen === true) && scope.kinds?.some((kind) => kind !== CLAIM),
  )

/** The webhooks that may help every pod that their selectors pick. */
export const standingWebhooks = (cluster: Cluster): Pick<Mutator, 'kind' | 'name'>[] =>
  webhooksOf(cluster).flatMap(({ name, known, scope, isHarmless }) => {
    if (isHarmless || !scope.kinds?.includes('Pod')) return []
    if (known?.fields && !known.when && isPowerful(known.fields)) return { kind: familiar(known.fields), name }
    return !known || known.isOpen === true ? { kind: unfamiliar(), name } : []
  })
