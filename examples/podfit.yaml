# yaml-language-server: $schema=../podfit.schema.json
rules:
  misplaced-field: error
  next-rollout-deadlock: off
passingTaints: [example.com/warming-up]
harmlessMutators: [inject.example.com]
nodePools:
  - name: gpu
    labels: { pool: gpu }
    taints: [{ key: gpu, value: 'true', effect: NoSchedule }]
    allocatable: { cpu: '8', memory: 30Gi, nvidia.com/gpu: '1' }
    maxNodes: 4
