import { evaluateImpacts, unplacedBy, type Impact } from '../evaluate/impact.js'
import type { Step } from '../evaluate/node-change.js'
import { validate } from '../evaluate/node-change/disruption-budget.validator.js'
import { Simulation } from '../evaluate/node-change/simulation.js'
import type { Result } from '../explain/explain.js'
import type { Loaded } from '../files/cluster-files.js'
import { InputError } from '../files/sources.js'
import { unlimited } from '../kube/budget.js'
import { nameOf } from '../kube/objects.js'
import { formatPath, toFieldError } from '../kube/schema-errors.js'
import { resultOf } from '../lint.js'
import { noticesOn } from '../report/notices.js'
import { plain } from '../report/plain.js'
import { plural } from '../report/wording/phrases.js'
import { parseChanges } from './change.js'
import { settingsOf, type Token, type Values, type whatifOptions } from './options.js'
import { printer } from './output.js'
import { noticesOnStep, stepOf } from './steps.js'
import { loadStored } from './stored.js'

/** Returns why budgets are not checked, if they are not. Their absence can change no verdict, so it raises no doubt. */
function checkBudgets({ cluster, header }: Loaded, isLive: boolean): string | undefined {
  const budgets = cluster.list('PodDisruptionBudget')
  for (const budget of budgets) {
    const [error] = validate(budget) ? [] : (validate.errors ?? []).map((each) => toFieldError(each, budget))
    if (error) throw new InputError(`PodDisruptionBudget ${nameOf(budget)}: ${formatPath(error.path)} ${error.problem}`)
  }
  if (cluster.incompleteKinds.delete('PodDisruptionBudget')) return 'they could not be listed'
  if (isLive || budgets.length > 0 || header?.kinds.includes('PodDisruptionBudget')) return undefined
  return header
    ? 'the snapshot does not list them; take a new one with podfit snapshot --full, as a user who may list them'
    : 'the cluster file holds none; podfit snapshot --full includes them'
}

function summaryOf(steps: readonly Step[], results: readonly Result[], total: number): string {
  const impacts = results.flatMap(({ summary }) => summary.impact ?? [])
  const sum = (of: (impact: Impact) => number): number => impacts.reduce((all, impact) => all + of(impact), 0)
  const evicted = sum((each) => each.evicted.length)
  const unplaced = sum(unplacedBy)
  const blocked = sum((each) => each.blocked.length)
  const nodes = new Set(steps.flatMap((step) => step.nodes.map(({ name }) => name)))
  const outcome =
    unplaced === 0 ? 'every replacement finds room' : `${plural(unplaced, 'replacement')} would find no room`
  return [
    `the change touches ${plural(nodes.size, 'node')}, affects ${results.length} of ${plural(total, 'workload')} and evicts ${plural(evicted, 'pod')}`,
    ...(evicted > 0 ? [outcome] : []),
    ...(blocked > 0 ? [`the drain would not finish, since ${plural(blocked, 'pod')} cannot be evicted`] : []),
  ].join('; ')
}

export async function run(values: Values<typeof whatifOptions>, _: string[], tokens: Token[]): Promise<number> {
  const requests = parseChanges(tokens)
  const print = printer(values)
  const { loaded, stored, errors, notices: unlisted } = await loadStored(values, true)
  const whyNoBudgets = checkBudgets(loaded, values.live === true)
  const simulation = new Simulation(stored, { cluster: loaded.cluster, budget: unlimited })
  const onSteps: string[] = []
  const steps = requests.map((request) => {
    const step = stepOf(request, simulation.context.cluster)
    onSteps.push(...noticesOnStep(step, simulation.context.cluster).map(plain))
    simulation.run(step)
    return step
  })
  const results = evaluateImpacts(simulation)
    .filter(({ summary: { workload } }) => (values.namespace ?? workload.namespace) === workload.namespace)
    .map((evaluation) => resultOf(evaluation, settingsOf(values)))
  const notices = [
    summaryOf(steps, results, stored.length),
    ...onSteps,
    ...(simulation.drains && whyNoBudgets ? [`PodDisruptionBudgets were not checked: ${whyNoBudgets}`] : []),
    ...unlisted,
    ...noticesOn(loaded, results),
  ]
  return print({ results, errors, notices })
}
