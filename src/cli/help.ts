const source = `  --cluster FILE        a podfit snapshot, or kubectl get nodes -o yaml; repeatable
  --live                read the cluster that kubectl would use`
const access = `  --kubeconfig FILE     as for kubectl
  --context NAME        as for kubectl`
const report = `${source}
${access}
  --config FILE         podfit.yaml: rules, nodePools, passingTaints, harmlessMutators
  -o, --output FORMAT   text (default), json, sarif, junit or github
  --show-nodes          list the nodes that each workload's first pod could take now
  -v, --verbose         show how many nodes are left after each constraint
  --strict              exit with 1 on warnings too`
const exits = 'Exit codes: 0 no error finding, 1 an error finding, 2 podfit could not do all of its job.'

export const usage = `podfit tells whether a workload's pods would get a node, before it is applied.

Usage: podfit COMMAND [OPTIONS]

  lint       check manifests against a cluster
  snapshot   write what placement needs of a cluster, fit to commit
  audit      check every workload that a cluster holds
  whatif     predict what a taint, label, cordon, drain or deletion would strand
  serve      run the admission webhook

Examples:
  podfit lint deploy/ --live
  podfit snapshot > cluster.yaml
  helm template ./chart | podfit lint - --cluster cluster.yaml
  podfit whatif drain worker-1 --live

podfit COMMAND --help lists a command's options; podfit --version prints the version.
${exits}
`

export const commandHelp = {
  lint: `Usage: podfit lint [PATH... | -] (--cluster FILE... | --live) [OPTIONS]

Checks files, folders or standard input, in YAML or JSON.

${report}
  -n, --namespace NAME  for objects that name none

Examples:
  podfit lint deploy/ --cluster cluster.yaml
  kustomize build overlays/prod | podfit lint - --live -o github

${exits}
`,
  snapshot: `Usage: podfit snapshot [--full] > cluster.yaml

Writes the cluster's nodes, classes, volumes and pools, with no environment values, commands or node addresses.

  --full                pods and workloads too, which audit and whatif need
${access}

Example:
  podfit snapshot --context prod > clusters/prod.yaml
`,
  audit: `Usage: podfit audit (--cluster FILE... | --live) [OPTIONS]

Judges every stored workload, and lists what enforce mode would deny. A snapshot must be --full.

${report}
  -n, --namespace NAME  only this namespace

Example:
  podfit audit --live -n shop

${exits}
`,
  whatif: `Usage: podfit whatif CHANGE (NODE... | -l SELECTOR | --all) (--cluster FILE... | --live) [OPTIONS]

Predicts what one change to nodes would do, and alters nothing. A snapshot must be --full.
CHANGE is taint, label, cordon, uncordon, drain or delete, in kubectl's words.

  -l, --selector TEXT   choose nodes by label
  --all                 choose every node
${report}
  -n, --namespace NAME  report only this namespace

Examples:
  podfit whatif taint kb3 apptype=asdf:NoExecute --live
  podfit whatif label worker01 disktype- --live
  podfit whatif drain -l pool=spot --live

${exits}
`,
  serve: `Usage: podfit serve [OPTIONS]

Answers POST /validate, and GET /healthz, /readyz and /metrics, over HTTPS. The Helm chart runs this for you.

  --cluster FILE        judge against files, and not the live cluster; repeatable
${access}
  --config FILE         podfit.yaml
  --tls-cert FILE       with --tls-key FILE; reloaded when they change (default: self-signed for this run)
  --host HOST           default: every address
  --port PORT           default: 10250
  -n, --namespace NAME  podfit's own namespace, which is exempt

To manage a webhook configuration's caBundle and secret path, as the chart has it do:
  --webhook-configuration NAME   with --secret NAME, the Secret that the replicas share
  --tls-ca FILE                  the CA of --tls-cert
  --certificate-seconds N        the life of a certificate that podfit makes (default: 90 days)

Example:
  podfit serve --cluster cluster.yaml --tls-cert certs/tls.crt --tls-key certs/tls.key --host 127.0.0.1
`,
}
