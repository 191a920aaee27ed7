- id: podfit
  name: podfit
  description: Checks that Kubernetes workloads would get a node. Give the cluster in args.
  entry: podfit lint
  language: node
  files: \.(ya?ml|json)$
  # One run sees all the files, so a claim or a pool in one counts for a workload in another.
  require_serial: true
