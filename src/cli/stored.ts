import { Cluster } from '../cluster/cluster.js'
import { readClusterFiles, type Loaded } from '../files/cluster-files.js'
import { readConfig } from '../files/config-file.js'
import type { FileError } from '../files/documents.js'
import { InputError } from '../files/sources.js'
import { allKinds, isWorkloadKind, modelKinds, resourceOf } from '../kube/kinds.js'
import { Inventory, type StoredWorkload } from '../workload/inventory.js'
import { checkSource, type ReportValues } from './options.js'
import { unlistedNotices } from './unlisted.js'

async function load(
  values: ReportValues,
  inventory: Inventory,
  readsBudgets: boolean,
): Promise<[Loaded, unlisted?: string[]]> {
  const config = await readConfig(values.config)
  if (values.cluster) return [await readClusterFiles(values.cluster, config, inventory)]
  const [{ Api }, { readCustomKinds, readInto }] = await Promise.all([
    import('../live/api.js'),
    import('../live/read.js'),
  ])
  const cluster = new Cluster(config)
  const api = await Api.connect(values)
  const kinds = allKinds.filter((kind) => kind !== (readsBudgets ? 'Event' : 'PodDisruptionBudget'))
  await readInto(api, cluster, kinds, inventory)
  return [{ cluster }, await readCustomKinds(api, config, inventory.add.bind(inventory))]
}

/** The cluster with its workloads, for `audit` and `whatif`. `errors` names the kinds of workload that could not be read. */
export async function loadStored(
  values: ReportValues,
  readsBudgets = false,
): Promise<{ loaded: Loaded; stored: StoredWorkload[]; errors: FileError[]; notices: string[] }> {
  checkSource(values)
  const inventory = new Inventory()
  const [loaded, unlisted = loaded.header?.unlisted] = await load(values, inventory, readsBudgets)
  const stored = inventory.workloads()
  if (values.cluster && !loaded.header?.full && stored.length === 0) {
    throw new InputError(
      `${values.cluster.join(', ')}: this holds no pods or workloads; use --live, or podfit snapshot --full`,
    )
  }
  const { incompleteKinds } = loaded.cluster
  const unread = [...incompleteKinds.keys()].filter(isWorkloadKind)
  // The other kinds only hide workloads from the report. They cannot change the verdict on any other workload.
  for (const kind of unread) if (!modelKinds.includes(kind)) incompleteKinds.delete(kind)
  return {
    loaded,
    stored,
    notices: unlistedNotices(unlisted),
    errors: unread.map((kind) => ({
      message: `could not read ${resourceOf(kind).plural}, so some workloads are left out`,
    })),
  }
}
