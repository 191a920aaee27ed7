// Every command is one entry here. Its code is loaded only when it runs, so lint never waits for Fastify to load.
import {
  lintOptions,
  reportOptions,
  serveOptions,
  snapshotOptions,
  whatifOptions,
  whyOptions,
  type Options,
  type Token,
} from './options.js'

export interface Command {
  summary: string
  /** What follows the command's name. A command accepts arguments only if it names them in `operands`. */
  operands?: string
  details: string
  examples: string[]
  options: Options
  /** `run` declares its own type for the values, which is `Values<typeof options>`. It returns the exit code. */
  load: () => Promise<{ run: (values: never, operands: string[], tokens: Token[]) => Promise<number> }>
}

export const commands: Record<string, Command> = {
  lint: {
    summary: 'Check manifests against a cluster.',
    operands: '[PATH... | -]',
    details: `It reads YAML or JSON from files, folders or standard input, and renders charts and overlays.
Give --cluster, --live, or --config with nodePools. With no path and no cluster, it runs the targets of .podfit.yaml.`,
    examples: ['podfit lint deploy/ --live', 'helm template ./chart | podfit lint - --cluster cluster.yaml -o github'],
    options: lintOptions,
    load: () => import('./lint.js'),
  },
  why: {
    summary: 'Explain why a pod or a workload in a cluster is Pending.',
    operands: '(POD | KIND/NAME)',
    details: `KIND is spelt as for kubectl. If you may not list nodes, it prints the Event that the webhook recorded.
It reads the live cluster, unless you give --cluster with a file from podfit snapshot --full.`,
    examples: ['podfit why web-6d4cf56db6-x7k2p', 'podfit why sts/db -n shop -o json'],
    options: whyOptions,
    load: () => import('./why.js'),
  },
  snapshot: {
    summary: "Print a cluster's nodes, classes, volumes and node pools, for use with --cluster.",
    details: 'It leaves out environment values, commands and node addresses, so you can commit the file.',
    examples: ['podfit snapshot --context prod > cluster.yaml'],
    options: snapshotOptions,
    load: () => import('./snapshot.js'),
  },
  audit: {
    summary: 'Check every workload in a cluster, and list those that enforce mode would deny.',
    details: 'Give --live, or give --cluster with a file from podfit snapshot --full.',
    examples: ['podfit audit --live -n shop'],
    options: reportOptions,
    load: () => import('./audit.js'),
  },
  whatif: {
    summary: 'Predict which pods a change to nodes would leave without a node. Nothing is changed.',
    operands: 'CHANGE (NODE... | -l SELECTOR | --all) [then CHANGE ...]',
    details: `CHANGE is taint, label, cordon, uncordon, drain or delete, written as for kubectl.
It can also be delete-pool POOL..., or add-node --like NODE [--count N] with any labels and taints that differ.
Give --live, or give --cluster with a file from podfit snapshot --full.`,
    examples: [
      'podfit whatif drain -l pool=spot --live',
      'podfit whatif taint worker-1 team=a:NoExecute --live',
      'podfit whatif add-node --like old-1 --count 3 pool=new then delete-pool old --live',
    ],
    options: whatifOptions,
    load: () => import('./whatif.js'),
  },
  pools: {
    summary: 'Turn what aws, az, gcloud or eksctl describe into a podfit.yaml.',
    operands: '(FILE | -)...',
    details: `It reads JSON or YAML from aws eks describe-nodegroup, aws eks list-fargate-profiles,
aws autoscaling describe-auto-scaling-groups, az aks nodepool list and gcloud container clusters describe,
or an eksctl ClusterConfig. It calls no cloud.`,
    examples: ['az aks nodepool list -g shop --cluster-name prod | podfit pools - > podfit.yaml'],
    options: {},
    load: () => import('./pools.js'),
  },
  'pre-commit': {
    summary: 'Run lint as the pre-commit hook does.',
    operands: '[PATH...]',
    details: 'With a cluster and no path, it lints the whole folder instead of standard input.',
    examples: ['podfit pre-commit --cluster cluster.yaml'],
    options: lintOptions,
    load: () => import('./pre-commit.js'),
  },
  serve: {
    summary: 'Run the admission webhook. The Helm chart does this for you.',
    details: 'It answers POST /validate, and GET /healthz, /readyz and /metrics, over HTTPS.',
    examples: ['podfit serve --cluster cluster.yaml --tls-cert certs/tls.crt --tls-key certs/tls.key --host 127.0.0.1'],
    options: serveOptions,
    load: () => import('./serve.js'),
  },
}
