// Every option is one entry here. Its parsing, its TypeScript type and its line in the help all come from that entry.
import type { parseArgs } from 'node:util'
import { InputError } from '../files/sources.js'
import type { LintSettings } from '../lint.js'

export type Option = { help: string; short?: string } & (
  { type: 'boolean' } | { type: 'string'; placeholder: string; multiple?: true; default?: string }
)
export type Options = Record<string, Option>
export type Values<T extends Options> = ReturnType<typeof parseArgs<{ options: T }>>['values']
/** An option or an operand, for a command that needs their order. */
export type Token = NonNullable<ReturnType<typeof parseArgs>['tokens']>[number]

const flag = (help: string) => ({ type: 'boolean', help }) as const
const text = (placeholder: string, help: string) => ({ type: 'string', placeholder, help }) as const
const texts = (placeholder: string, help: string) => ({ ...text(placeholder, help), multiple: true }) as const

const accessOptions = {
  kubeconfig: text('FILE', 'Use this kubeconfig file, as kubectl does.'),
  context: text('NAME', 'Use this context of the kubeconfig file.'),
}

export const snapshotOptions = {
  full: flag('Include pods and workloads. audit and whatif need them.'),
  file: text('FILE', 'Write to this file instead of standard output. If that fails, the old file stays whole.'),
  config: text('FILE', 'With --full, also include the workloadKinds of this podfit.yaml.'),
  ...accessOptions,
}

export const reportOptions = {
  cluster: { ...text('FILE', 'Read the cluster from a snapshot, or from kubectl get nodes -o yaml.'), multiple: true },
  live: flag('Read the cluster that kubectl would use.'),
  ...accessOptions,
  config: text('FILE', 'Read the configuration from this podfit.yaml.'),
  namespace: { ...text('NAME', 'Report only the workloads in this namespace.'), short: 'n' },
  output: {
    ...texts(
      'FORMAT[=FILE]',
      'Write the report as text (the default), json, sarif, junit, github, gitlab or markdown.',
    ),
    short: 'o',
  },
  'show-nodes': flag("List the nodes where each workload's first pod could run now."),
  verbose: { ...flag('Show how many nodes are left after each constraint.'), short: 'v' },
  strict: flag('Exit with 1 for warnings too.'),
} as const

export const lintOptions = {
  ...reportOptions,
  namespace: { ...reportOptions.namespace, help: 'Use this namespace for objects that do not name one.' },
  target: texts('NAME', 'Lint only this target of .podfit.yaml.'),
  exclude: texts('GLOB', 'Leave these files out of a walk. Write the pattern as in .gitignore.'),
  values: texts('FILE', 'Render each chart with this values file.'),
  var: texts('NAME=VALUE', 'Give the variable ${NAME} this value.'),
  baseline: text('FILE', 'Let the findings that this file lists pass.'),
  'update-baseline': flag("Write this run's findings to the file of --baseline."),
  'dry-run-pods': flag('With --live, create a Pod with dryRun=All where only a mutator could prevent a failure.'),
}

export const whyOptions = {
  ...reportOptions,
  live: flag('Read the cluster that kubectl would use. This is the default.'),
  namespace: { ...reportOptions.namespace, help: "Look in this namespace, instead of the context's." },
}

const pasted = flag('This has no effect. It is accepted so that you can paste a kubectl command.')
export const whatifOptions = {
  selector: { ...text('SELECTOR', 'Choose the nodes that match this label selector.'), short: 'l' },
  all: flag('Choose every node.'),
  like: text('NODE', 'For add-node, copy this node.'),
  count: text('N', 'For add-node, add this many nodes instead of one.'),
  ...reportOptions,
  overwrite: pasted,
  force: pasted,
  'ignore-daemonsets': pasted,
  'delete-emptydir-data': pasted,
}

export const serveOptions = {
  cluster: { ...reportOptions.cluster, help: 'Read the cluster from a file instead of watching it.' },
  ...accessOptions,
  config: reportOptions.config,
  namespace: { ...reportOptions.namespace, help: "Name podfit's own namespace, which is exempt." },
  host: text('HOST', 'Listen on this address only, instead of on every address.'),
  port: { ...text('PORT', 'Listen on this port.'), default: '10250' },
  'tls-cert': text('FILE', 'Serve this certificate instead of a self-signed one. It is reloaded when it changes.'),
  'tls-key': text('FILE', 'Read the private key of --tls-cert from this file.'),
  'tls-ca': text('FILE', 'Read the CA of --tls-cert, for the caBundle, from this file.'),
  'webhook-configuration': text('NAME', 'Manage the caBundle and the secret path of this webhook configuration.'),
  secret: text('NAME', 'Name the Secret that the replicas share. --webhook-configuration needs it.'),
  'certificate-seconds': { ...text('N', 'Make certificates that last N seconds.'), default: String(90 * 86400) },
}

export type ReportValues = Values<typeof reportOptions>

export function checkSource({ cluster, live }: ReportValues): void {
  if (cluster && live) throw new InputError('give either --cluster or --live, not both')
  if (!cluster && !live)
    throw new InputError('name the cluster with --live, or --cluster FILE (podfit snapshot writes such a file)')
}

export const settingsOf = (values: ReportValues): LintSettings => ({ ...values, showNodes: values['show-nodes'] })
