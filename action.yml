name: podfit
description: Fails a job whose Kubernetes workloads would stay Pending, and annotates the lines at fault
inputs:
  paths:
    description: >-
      Files, folders, charts or overlays, one on each line. If paths, cluster and config are all empty and there is a
      .podfit.yaml, its targets are linted. Otherwise the default is the whole directory
    default: ''
  cluster:
    description: Cluster files, one on each line. If empty, the cluster that KUBECONFIG names is read
    default: ''
  live:
    description: With false and no cluster, no cluster is read, and the nodePools of config stand for it
    default: 'true'
  targets:
    description: Lint only these targets of .podfit.yaml, one on each line
    default: ''
  config:
    description: A podfit.yaml
    default: ''
  namespace:
    description: For objects that name none
    default: ''
  exclude:
    description: Patterns to leave out, as in .gitignore, one on each line
    default: ''
  values:
    description: Values files for the charts, one on each line
    default: ''
  vars:
    description: Variables as NAME=VALUE, one on each line
    default: ''
  baseline:
    description: A file of known findings, which pass
    default: ''
  strict:
    description: With true, warnings fail the job too
    default: 'false'
  summary:
    description: With false, no job summary is written
    default: 'true'
  reports:
    description: More reports to write, as FORMAT=FILE, one on each line
    default: ''
  directory:
    description: The folder to run in. The other inputs' paths start there
    default: .
runs:
  using: composite
  steps:
    - name: Build podfit
      shell: bash
      working-directory: ${{ github.action_path }}
      # The build needs the development dependencies, which npm leaves out if the job sets NODE_ENV=production.
      run: npm ci --engine-strict --include=dev --include=optional --ignore-scripts --no-audit --no-fund && npm run build
    - name: Lint
      shell: bash
      # Inputs go through the environment, so that none is ever read as shell.
      env:
        PATHS: ${{ inputs.paths }}
        CLUSTER: ${{ inputs.cluster }}
        LIVE: ${{ inputs.live }}
        TARGETS: ${{ inputs.targets }}
        CONFIG: ${{ inputs.config }}
        NAMESPACE: ${{ inputs.namespace }}
        EXCLUDE: ${{ inputs.exclude }}
        VALUES: ${{ inputs.values }}
        VARS: ${{ inputs.vars }}
        BASELINE: ${{ inputs.baseline }}
        STRICT: ${{ inputs.strict }}
        SUMMARY: ${{ inputs.summary }}
        REPORTS: ${{ inputs.reports }}
        DIRECTORY: ${{ inputs.directory }}
      run: |
        cd -- "${DIRECTORY:-.}"
        args=(--output=github)
        add() { while read -r line; do [[ -z $line ]] || args+=("$1$line"); done <<<"$2"; }
        add --cluster= "$CLUSTER"
        add --target= "$TARGETS"
        add --config= "$CONFIG"
        add --namespace= "$NAMESPACE"
        add --exclude= "$EXCLUDE"
        add --values= "$VALUES"
        add --var= "$VARS"
        add --baseline= "$BASELINE"
        add --output= "$REPORTS"
        [[ $STRICT != true ]] || args+=(--strict)
        if [[ $SUMMARY == true && -n $GITHUB_STEP_SUMMARY ]]; then
          # podfit replaces a file, but the runner's own file has to be appended to.
          markdown=$(mktemp)
          trap 'cat "$markdown" >>"$GITHUB_STEP_SUMMARY"; rm -f "$markdown"' EXIT
          args+=("--output=markdown=$markdown")
        fi
        if [[ -z $TARGETS && (-n $PATHS$CLUSTER$CONFIG || ! -e .podfit.yaml) ]]; then
          [[ -n $CLUSTER || $LIVE == false ]] || args+=(--live)
          PATHS=${PATHS:-.}
        fi
        args+=(--)
        add '' "$PATHS"
        node "$GITHUB_ACTION_PATH/dist/podfit.cjs" lint "${args[@]}"
