import { standingDoubts } from '../best-case/doubts.js'
import { withObservations } from '../evaluate/observed.js'
import { withQuotas } from '../evaluate/quota/quotas.js'
import { evaluateStored } from '../evaluate/stored.js'
import { unlimited } from '../kube/budget.js'
import { MultiMap } from '../kube/multimap.js'
import { resultOf } from '../lint.js'
import { decide } from '../policy/decide.js'
import { admissionMode } from '../policy/exemptions.js'
import { noticesOn } from '../report/notices.js'
import { settingsOf, type ReportValues } from './options.js'
import { printer } from './output.js'
import { loadStored } from './stored.js'

export async function run(values: ReportValues): Promise<number> {
  const print = printer(values)
  const { loaded, stored, errors, notices } = await loadStored(values)
  const { cluster } = loaded
  const { rules } = cluster.config
  const denied = new MultiMap<string, string>()
  const context = { cluster, budget: unlimited }
  const results = stored
    .filter(({ workload }) => (values.namespace ?? workload.namespace) === workload.namespace)
    .map((each) => {
      const { workload } = each
      const evaluation = evaluateStored(each, context)
      // What `mode: enforce` would do if the workload were applied anew, given the namespace's own mode.
      const { action } = decide(withQuotas(evaluation, context, { stored: workload }), {
        rules,
        mode: admissionMode(workload, cluster, 'enforce'),
      })
      if (action === 'deny') denied.set(workload.namespace, `${workload.kind} ${workload.name}`, true)
      return resultOf(withObservations(evaluation, each), { ...settingsOf(values), showLeftOut: true })
    })
  notices.push(...noticesOn(loaded, results))
  if (results.length === 0) notices.push('there is no workload to audit')
  const wouldDeny = [...denied.keys()].sort().map((namespace) => ({ namespace, workloads: [...denied.get(namespace)] }))
  return print({ results, errors, notices, doubts: standingDoubts(cluster), wouldDeny })
}
