- id: podfit
  name: podfit
  description: Checks that Kubernetes workloads would get a node. It runs the targets of .podfit.yaml, or give the cluster in args.
  entry: podfit pre-commit
  language: node
  # These files only start the hook. It lints the whole repository, because a template or a patch means nothing alone,
  # and a change to a base or a snapshot can break a workload in a file that is not staged.
  files: (\.(ya?ml|json|tpl|tgz|env)|(^|/)Kustomization)$
  pass_filenames: false
