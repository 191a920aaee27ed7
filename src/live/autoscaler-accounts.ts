// Anyone who may write to a namespace can put a status ConfigMap there, or a pod that is named like Cluster Autoscaler.
// A real autoscaler has to update nodes, which a tenant's service account may not do.
import { systemNamespaces, type Cluster } from '../cluster/cluster.js'
import type { ExistingPods } from '../cluster/pod-info.js'
import { namespaceOf } from '../kube/objects.js'
import { mayAccess } from './access.js'
import type { Api } from './api.js'
import { sharedReads } from './share.js'
import type { WatchedCluster } from './watch-cluster.js'

const mostAccounts = 32
const recheckMs = { answered: 60_000, failed: 5000 }

interface Answer {
  /** The accounts that were asked about, as one text. */
  asked: string
  until: number
  /** The account that may update nodes. It is asked about again even while no pod uses it, as during a restart. */
  account?: string
  isBelieved: boolean
}

/** Tells the cluster in which namespaces, besides the system's own, it may believe an autoscaler. */
export class AutoscalerAccounts {
  private readonly answers = new Map<string, Answer>()
  private readonly share = sharedReads<unknown>()

  constructor(
    private readonly api: Api,
    private readonly cluster: Cluster,
    private readonly watched: WatchedCluster,
  ) {
    this.publish()
  }

  /** Checks each namespace whose accounts have changed, or whose answer is old. */
  async refresh(): Promise<void> {
    const isDue = (namespace: string): boolean => {
      const answer = this.answers.get(namespace)
      return !answer || Date.now() > answer.until || answer.asked !== this.accountsIn(namespace).join()
    }
    const claiming = this.claiming()
    for (const namespace of this.answers.keys()) if (!claiming.includes(namespace)) this.answers.delete(namespace)
    await Promise.all(claiming.filter(isDue).map((namespace) => this.share(namespace, () => this.check(namespace))))
    this.publish()
  }

  /** Before a denial: an autoscaler may have started, or been given its role, a moment ago. */
  async confirm(): Promise<void> {
    const doubted = this.claiming().filter((namespace) => !this.cluster.believesAutoscalerIn(namespace))
    await Promise.all(
      doubted.map(async (namespace) => {
        await this.watched.confirm('Pod', { namespace }).catch(() => undefined)
        await this.share(namespace, () => this.check(namespace))
      }),
    )
  }

  private claiming(): string[] {
    const all = new Set([...this.cluster.list('ConfigMap').map(namespaceOf), ...this.cluster.autoscalers.values()])
    return [...all].filter((namespace) => !systemNamespaces.includes(namespace))
  }

  /** The likeliest come first, in case there are more than podfit asks about. */
  private accountsIn(namespace: string): string[] {
    const rank = ({ owners, serviceAccount }: ExistingPods): number =>
      Number(!/autoscaler/.test(owners.join() + serviceAccount))
    const pods = this.cluster.pods.inNamespace(namespace).sort((a, b) => rank(a) - rank(b))
    return [...new Set(pods.map(({ serviceAccount }) => serviceAccount))].slice(0, mostAccounts)
  }

  private async check(namespace: string): Promise<void> {
    const earlier = this.answers.get(namespace)
    const running = this.accountsIn(namespace)
    const accounts = [...new Set([...running, ...(earlier?.account ? [earlier.account] : [])])]
    const groups = ['system:serviceaccounts', `system:serviceaccounts:${namespace}`, 'system:authenticated']
    const ask = (name: string): Promise<boolean> =>
      mayAccess(
        this.api,
        { username: `system:serviceaccount:${namespace}:${name}`, groups },
        { verb: 'update', resource: 'nodes' },
        {
          keepAlive: true,
        },
      )
    const allowed = await Promise.all(accounts.map(ask)).catch(() => undefined)
    const account = allowed ? accounts[allowed.indexOf(true)] : earlier?.account
    // With no answer from the API server, believing is the choice that cannot cause a wrong denial.
    const isBelieved = allowed ? account !== undefined : (earlier?.isBelieved ?? true)
    const until = Date.now() + recheckMs[allowed ? 'answered' : 'failed']
    this.answers.set(namespace, { asked: running.join(), until, account, isBelieved })
    this.publish()
  }

  private publish(): void {
    const believed = [...this.answers].flatMap(([namespace, { isBelieved }]) => (isBelieved ? namespace : []))
    this.cluster.believeAutoscalersOnlyIn(new Set(believed))
  }
}
