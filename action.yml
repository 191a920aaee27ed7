name: podfit
description: Fails a job whose Kubernetes workloads would stay Pending, and annotates the lines at fault
inputs:
  paths:
    description: Files or folders of manifests, one on each line
    default: .
  cluster:
    description: Cluster files, one on each line. If empty, the cluster that KUBECONFIG names is read
    default: ''
  config:
    description: A podfit.yaml
    default: ''
  namespace:
    description: For objects that name none
    default: ''
  strict:
    description: With true, warnings fail the job too
    default: 'false'
runs:
  using: composite
  steps:
    - name: Build podfit
      shell: bash
      working-directory: ${{ github.action_path }}
      run: npm ci --ignore-scripts --no-audit --no-fund && npm run build
    - name: Lint
      shell: bash
      # Inputs go through the environment, so that none is ever read as shell.
      env:
        PATHS: ${{ inputs.paths }}
        CLUSTER: ${{ inputs.cluster }}
        CONFIG: ${{ inputs.config }}
        NAMESPACE: ${{ inputs.namespace }}
        STRICT: ${{ inputs.strict }}
      run: |
        args=(--output github)
        while read -r file; do [[ -z $file ]] || args+=("--cluster=$file"); done <<<"$CLUSTER"
        [[ -n $CLUSTER ]] || args+=(--live)
        [[ -z $CONFIG ]] || args+=("--config=$CONFIG")
        [[ -z $NAMESPACE ]] || args+=("--namespace=$NAMESPACE")
        [[ $STRICT != true ]] || args+=(--strict)
        args+=(--)
        while read -r path; do [[ -z $path ]] || args+=("$path"); done <<<"$PATHS"
        node "$GITHUB_ACTION_PATH/dist/podfit.cjs" lint "${args[@]}"
