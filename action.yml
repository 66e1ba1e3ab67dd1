name: hullwright
description: Makes a multi-node Kubernetes cluster on the job's Linux runner
inputs:
  config:
    description: A cluster file. Without one, the cluster has one control plane and two workers.
  name:
    description: The cluster's name, if there is no file
    default: default
  kubernetes:
    description: Its version, if there is no file, such as '1.36'. The default is the newest.
outputs:
  config:
    description: The cluster file, for `hullwright -f`
    value: ${{ steps.cluster.outputs.config }}
  kubeconfig:
    description: The administrator's kubeconfig, which later steps also have as KUBECONFIG
    value: ${{ steps.cluster.outputs.kubeconfig }}
runs:
  using: composite
  steps:
    - id: cluster
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action"'
      env:
        ACTION_REF: ${{ github.action_ref }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_KUBERNETES: ${{ inputs.kubernetes }}
