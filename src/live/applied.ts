import { nameOf, type KubeObject } from '../kube/objects.js'
import { AppliedWorkloads, rollingKinds } from '../workload/applied.js'
import type { KindsConfig } from '../workload/custom-kinds.js'
import type { AnyWorkloadKind } from '../workload/kinds.js'
import type { Workload } from '../workload/workload.js'
import type { Api } from './api.js'
import { readCustomKinds, readKind } from './read.js'

/** Reads the stored workloads that these may update. A workload whose kind is forbidden is judged as a new one. */
export async function readApplied(
  api: Api,
  workloads: readonly Workload[],
  config: KindsConfig,
): Promise<AppliedWorkloads> {
  const applied = new AppliedWorkloads()
  const names = new Set(workloads.map(({ name }) => name))
  const add = (kind: AnyWorkloadKind, object: KubeObject): void => {
    if (names.has(nameOf(object))) applied.add(kind, object)
  }
  const builtIn = rollingKinds.filter((kind) => workloads.some((each) => each.kind === kind && !each.definition.custom))
  await Promise.all([
    ...builtIn.map((kind) => readKind(api, kind, add.bind(undefined, kind))),
    workloads.some(({ definition }) => definition.custom) && readCustomKinds(api, config, add),
  ])
  return applied
}
