# Three nodes, as `kubectl get nodes -o yaml` gives them, less the fields that placement does not read.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata:
      name: control-plane
      labels:
        kubernetes.io/hostname: control-plane
        kubernetes.io/os: linux
        node-role.kubernetes.io/control-plane: ''
    spec:
      taints:
        - key: node-role.kubernetes.io/control-plane
          effect: NoSchedule
    status:
      allocatable: { cpu: '2', memory: 4Gi, pods: '110' }
  - apiVersion: v1
    kind: Node
    metadata:
      name: worker01
      labels:
        kubernetes.io/hostname: worker01
        kubernetes.io/os: linux
        cpu: high
        disktype: ssd
    status:
      allocatable: { cpu: '8', memory: 32Gi, pods: '110' }
  - apiVersion: v1
    kind: Node
    metadata:
      name: worker02
      labels:
        kubernetes.io/hostname: worker02
        kubernetes.io/os: linux
        cpu: low
        disktype: hdd
    status:
      allocatable: { cpu: '4', memory: 16Gi, pods: '110' }
