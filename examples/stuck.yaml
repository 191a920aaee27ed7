apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      nodeSelector:
        disktype: ssd
        cpu: low
      containers:
        - name: web
          image: example/web:1
          resources:
            requests:
              cpu: 500m
              memory: 256Mi
