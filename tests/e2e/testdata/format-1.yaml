# Written by the controller of commit 8ed33ea. The values were made for this test. Never edit it; add another.
apiVersion: holdfast.dev/v1alpha1
kind: ClusterSecretBackend
metadata:
  name: released
spec:
  kubernetes:
    namespace: released-store
  namespaces:
  - released
---
apiVersion: v1
data:
  _holdfast: YT12MS0xLTE3OTg4Njg2NzktZy03MmFiODQ=
  a: MVBMSmlzM2U0MG56amFsdExrSTFWYlJTb09PckZOc3c=
kind: Secret
metadata:
  labels:
    app.kubernetes.io/managed-by: holdfast
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:_holdfast: {}
        f:a: {}
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
      f:type: {}
    manager: holdfast-controller
    operation: Update
    time: "2027-01-02T05:44:38Z"
  name: released.db
  namespace: released-store
type: Opaque
---
apiVersion: v1
data:
  b: ZGE0NDgzYTYtNWJiMC00YTcwLTg3MTgtYmQxNGM3OGNhY2U4
  theirs: c3RheXM=
kind: Secret
metadata:
  annotations:
    fluxcd.controlplane.io/prune: disabled
    helm.sh/resource-policy: keep
    holdfast.dev/stamp: '{"format":1,"lineage":"daf6b3e4-7907-4066-b72d-6c6ee17295cd","sequence":1,"secret":"adopted","holder":"adopted","adopted":true,"values":{"a":{"version":1,"origin":"adopted","createdAt":"2027-01-02T05:44:38Z","recipe":"password,
      32 letters and digits","verbatim":true},"b":{"version":1,"origin":"generated","createdAt":"2027-01-02T05:44:38Z","recipe":"uuid"}},"keys":["b"]}'
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    holdfast.dev/managed: "true"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:b: {}
      f:metadata:
        f:annotations:
          f:fluxcd.controlplane.io/prune: {}
          f:helm.sh/resource-policy: {}
          f:holdfast.dev/stamp: {}
          f:kustomize.toolkit.fluxcd.io/prune: {}
        f:labels:
          f:holdfast.dev/managed: {}
      f:type: {}
    manager: holdfast-controller
    operation: Apply
    time: "2027-01-02T05:44:38Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:theirs: {}
      f:type: {}
    manager: kubectl-create
    operation: Update
    time: "2027-01-02T05:44:38Z"
  name: adopted
  namespace: released
type: Opaque
---
apiVersion: v1
data:
  record.json: eyJmb3JtYXQiOjEsImxpbmVhZ2UiOiJkYWY2YjNlNC03OTA3LTQwNjYtYjcyZC02YzZlZTE3Mjk1Y2QiLCJzZXF1ZW5jZSI6MSwic2VjcmV0IjoiYWRvcHRlZCIsImhvbGRlciI6ImFkb3B0ZWQiLCJhZG9wdGVkIjp0cnVlLCJ0eXBlIjoiT3BhcXVlIiwidmFsdWVzIjp7ImEiOnsidmVyc2lvbiI6MSwib3JpZ2luIjoiYWRvcHRlZCIsImNyZWF0ZWRBdCI6IjIwMjctMDEtMDJUMDU6NDQ6MzhaIiwicmVjaXBlIjoicGFzc3dvcmQsIDMyIGxldHRlcnMgYW5kIGRpZ2l0cyIsInZlcmJhdGltIjp0cnVlLCJkYXRhIjoiYldGa1pTMWllUzFvWVc1ayIsIm1hZGVGb3IiOiIzMTY1NTI0NS0wN2UwLTRhODUtYjNkZi05ZTcyNWZiZTkyZWQifSwiYiI6eyJ2ZXJzaW9uIjoxLCJvcmlnaW4iOiJnZW5lcmF0ZWQiLCJjcmVhdGVkQXQiOiIyMDI3LTAxLTAyVDA1OjQ0OjM4WiIsInJlY2lwZSI6InV1aWQiLCJkYXRhIjoiWkdFME5EZ3pZVFl0TldKaU1DMDBZVGN3TFRnM01UZ3RZbVF4TkdNM09HTmhZMlU0IiwibWFkZUZvciI6IjMxNjU1MjQ1LTA3ZTAtNGE4NS1iM2RmLTllNzI1ZmJlOTJlZCJ9fSwiZGlnZXN0IjoiMDQ2YWRmNGQ2Yzk2Y2MwMDBkY2NiZThhNGQ4YjM0YzFhMGFjZTdjNmRkMDkxNDdlNDIyNGI4ZmQ4ODdiZTVmMiJ9
kind: Secret
metadata:
  labels:
    app.kubernetes.io/managed-by: holdfast
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:record.json: {}
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
      f:type: {}
    manager: holdfast-controller
    operation: Update
    time: "2027-01-02T05:44:38Z"
  name: adopted.holdfast-record
  namespace: released
type: holdfast.dev/record
---
apiVersion: v1
data:
  a: ZTE4NDdlNjItZDJhZS00YmU5LTliY2UtNWIyYzM3NWFhMjIy
  t: YjMwNDdmZTEtNTJiZi00ZjRlLTkwY2UtMzI3YWE1OTAxM2Rj
kind: Secret
metadata:
  annotations:
    fluxcd.controlplane.io/prune: disabled
    helm.sh/resource-policy: keep
    holdfast.dev/stamp: '{"format":1,"lineage":"46c64bf3-43dc-4585-8166-5aba44aebb1e","sequence":2,"secret":"after-rename","holder":"renamed","changes":1,"mark":"1-58b75e17","values":{"a":{"version":2,"revision":1,"origin":"generated","createdAt":"2027-01-02T05:44:38Z","recipe":"uuid","replaces":1},"h":{"version":1,"origin":"generated","createdAt":"2027-01-02T05:44:37Z","recipe":"uuid"}},"keys":["a"],"templates":["t"]}'
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    holdfast.dev/managed: "true"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:a: {}
        f:t: {}
      f:metadata:
        f:annotations:
          f:fluxcd.controlplane.io/prune: {}
          f:helm.sh/resource-policy: {}
          f:holdfast.dev/stamp: {}
          f:kustomize.toolkit.fluxcd.io/prune: {}
        f:labels:
          f:holdfast.dev/managed: {}
      f:type: {}
    manager: holdfast-controller
    operation: Apply
    time: "2027-01-02T05:44:38Z"
  name: after-rename
  namespace: released
type: Opaque
---
apiVersion: v1
data:
  record.json: eyJmb3JtYXQiOjEsImxpbmVhZ2UiOiI0NmM2NGJmMy00M2RjLTQ1ODUtODE2Ni01YWJhNDRhZWJiMWUiLCJzZXF1ZW5jZSI6Miwic2VjcmV0IjoiYWZ0ZXItcmVuYW1lIiwiaG9sZGVyIjoicmVuYW1lZCIsImNoYW5nZXMiOjEsIm1hcmsiOiIxLTU4Yjc1ZTE3IiwidHlwZSI6Ik9wYXF1ZSIsInZhbHVlcyI6eyJhIjp7InZlcnNpb24iOjIsInJldmlzaW9uIjoxLCJvcmlnaW4iOiJnZW5lcmF0ZWQiLCJjcmVhdGVkQXQiOiIyMDI3LTAxLTAyVDA1OjQ0OjM4WiIsInJlY2lwZSI6InV1aWQiLCJyZXBsYWNlcyI6MSwiZGF0YSI6IlpURTRORGRsTmpJdFpESmhaUzAwWW1VNUxUbGlZMlV0TldJeVl6TTNOV0ZoTWpJeSIsInByZXZpb3VzIjoiWlRKak1HTXhaVFl0TVRrd09TMDBZVFkyTFRnek5UWXRORGM1TUdNNVpqRTVZVEkyIiwibWFkZUZvciI6IjFkYzVkZWI5LTc4NGMtNGYzZS1hYmRmLTcyZjM5NWE5MzFlNyIsImdyYWNlRnJvbSI6IjIwMjctMDEtMDJUMDU6NDQ6MzguMDM3MDU1ODFaIn0sImgiOnsidmVyc2lvbiI6MSwib3JpZ2luIjoiZ2VuZXJhdGVkIiwiY3JlYXRlZEF0IjoiMjAyNy0wMS0wMlQwNTo0NDozN1oiLCJyZWNpcGUiOiJ1dWlkIiwiZGF0YSI6IllqTXdORGRtWlRFdE5USmlaaTAwWmpSbExUa3dZMlV0TXpJM1lXRTFPVEF4TTJSaiIsIm1hZGVGb3IiOiIxZGM1ZGViOS03ODRjLTRmM2UtYWJkZi03MmYzOTVhOTMxZTcifX0sImRpZ2VzdCI6IjVmYzUyN2QyMjhlMWViZmNhODAyOGQwMzlhMmExYWFlZTU4OWJlYWNhM2Q3ODBmMzU3MGE4OGUxMzI4OGZlYWUiLCJyb2xsZWRPdXQiOjF9
kind: Secret
metadata:
  labels:
    app.kubernetes.io/managed-by: holdfast
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:record.json: {}
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
      f:type: {}
    manager: holdfast-controller
    operation: Update
    time: "2027-01-02T05:44:38Z"
  name: after-rename.holdfast-record
  namespace: released
type: holdfast.dev/record
---
apiVersion: v1
data:
  a: ZTJjMGMxZTYtMTkwOS00YTY2LTgzNTYtNDc5MGM5ZjE5YTI2
  t: YjMwNDdmZTEtNTJiZi00ZjRlLTkwY2UtMzI3YWE1OTAxM2Rj
kind: Secret
metadata:
  annotations:
    fluxcd.controlplane.io/prune: disabled
    helm.sh/resource-policy: keep
    holdfast.dev/stamp: '{"format":1,"lineage":"46c64bf3-43dc-4585-8166-5aba44aebb1e","sequence":1,"secret":"before-rename","holder":"renamed","values":{"a":{"version":1,"origin":"generated","createdAt":"2027-01-02T05:44:37Z","recipe":"uuid"},"h":{"version":1,"origin":"generated","createdAt":"2027-01-02T05:44:37Z","recipe":"uuid"}},"keys":["a"],"templates":["t"]}'
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    holdfast.dev/managed: "true"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:a: {}
        f:t: {}
      f:metadata:
        f:annotations:
          f:fluxcd.controlplane.io/prune: {}
          f:helm.sh/resource-policy: {}
          f:holdfast.dev/stamp: {}
          f:kustomize.toolkit.fluxcd.io/prune: {}
        f:labels:
          f:holdfast.dev/managed: {}
      f:type: {}
    manager: holdfast-controller
    operation: Apply
    time: "2027-01-02T05:44:37Z"
  name: before-rename
  namespace: released
type: Opaque
---
apiVersion: v1
data:
  record.json: eyJmb3JtYXQiOjEsImxpbmVhZ2UiOiI0NmM2NGJmMy00M2RjLTQ1ODUtODE2Ni01YWJhNDRhZWJiMWUiLCJzZXF1ZW5jZSI6MSwic2VjcmV0IjoiYmVmb3JlLXJlbmFtZSIsImhvbGRlciI6InJlbmFtZWQiLCJ0eXBlIjoiT3BhcXVlIiwidmFsdWVzIjp7ImEiOnsidmVyc2lvbiI6MSwib3JpZ2luIjoiZ2VuZXJhdGVkIiwiY3JlYXRlZEF0IjoiMjAyNy0wMS0wMlQwNTo0NDozN1oiLCJyZWNpcGUiOiJ1dWlkIiwiZGF0YSI6IlpUSmpNR014WlRZdE1Ua3dPUzAwWVRZMkxUZ3pOVFl0TkRjNU1HTTVaakU1WVRJMiIsIm1hZGVGb3IiOiIxZGM1ZGViOS03ODRjLTRmM2UtYWJkZi03MmYzOTVhOTMxZTcifSwiaCI6eyJ2ZXJzaW9uIjoxLCJvcmlnaW4iOiJnZW5lcmF0ZWQiLCJjcmVhdGVkQXQiOiIyMDI3LTAxLTAyVDA1OjQ0OjM3WiIsInJlY2lwZSI6InV1aWQiLCJkYXRhIjoiWWpNd05EZG1aVEV0TlRKaVppMDBaalJsTFRrd1kyVXRNekkzWVdFMU9UQXhNMlJqIiwibWFkZUZvciI6IjFkYzVkZWI5LTc4NGMtNGYzZS1hYmRmLTcyZjM5NWE5MzFlNyJ9fSwiZGlnZXN0IjoiZmM5OTUxNzRhM2JhZjgwOTIwZGE4NTZiN2IwYWNkZWMzMThhOTk3ZTQ0YzA2NDY0OGEyNDg4NWYwMWJjODExOSJ9
kind: Secret
metadata:
  labels:
    app.kubernetes.io/managed-by: holdfast
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:record.json: {}
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
      f:type: {}
    manager: holdfast-controller
    operation: Update
    time: "2027-01-02T05:44:37Z"
  name: before-rename.holdfast-record
  namespace: released
type: holdfast.dev/record
---
apiVersion: v1
data:
  a: MzU0MGFhNzYtNGE4OS00OTg1LWFmMjYtNGJjNmY4MGIxODQw
immutable: true
kind: Secret
metadata:
  annotations:
    fluxcd.controlplane.io/prune: disabled
    helm.sh/resource-policy: keep
    holdfast.dev/stamp: '{"format":1,"lineage":"53322736-117b-4e8c-aa8b-45be98502d3f","sequence":1,"secret":"immutable","holder":"immutable","values":{"a":{"version":1,"origin":"generated","createdAt":"2027-01-02T05:44:38Z","recipe":"uuid"}},"keys":["a"],"immutable":true}'
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    holdfast.dev/managed: "true"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:a: {}
      f:immutable: {}
      f:metadata:
        f:annotations:
          f:fluxcd.controlplane.io/prune: {}
          f:helm.sh/resource-policy: {}
          f:holdfast.dev/stamp: {}
          f:kustomize.toolkit.fluxcd.io/prune: {}
        f:labels:
          f:holdfast.dev/managed: {}
      f:type: {}
    manager: holdfast-controller
    operation: Apply
    time: "2027-01-02T05:44:38Z"
  name: immutable
  namespace: released
type: Opaque
---
apiVersion: v1
data:
  record.json: eyJmb3JtYXQiOjEsImxpbmVhZ2UiOiI1MzMyMjczNi0xMTdiLTRlOGMtYWE4Yi00NWJlOTg1MDJkM2YiLCJzZXF1ZW5jZSI6MSwic2VjcmV0IjoiaW1tdXRhYmxlIiwiaG9sZGVyIjoiaW1tdXRhYmxlIiwidHlwZSI6Ik9wYXF1ZSIsInZhbHVlcyI6eyJhIjp7InZlcnNpb24iOjEsIm9yaWdpbiI6ImdlbmVyYXRlZCIsImNyZWF0ZWRBdCI6IjIwMjctMDEtMDJUMDU6NDQ6MzhaIiwicmVjaXBlIjoidXVpZCIsImRhdGEiOiJNelUwTUdGaE56WXROR0U0T1MwME9UZzFMV0ZtTWpZdE5HSmpObVk0TUdJeE9EUXciLCJtYWRlRm9yIjoiNDM0ZWQ4M2YtMDYwNy00OTM4LWE4NDctYzQ3MjQ1NzgwZjBlIn19LCJkaWdlc3QiOiIwNTliZTE2YzI2MjQxYzk4OTIxYzFhZDIyMzhjYzVmODNlZDRjMzdiNzQ2ODk5MzE4MGRkMjM5OGNkNzM4ZDJlIn0=
kind: Secret
metadata:
  labels:
    app.kubernetes.io/managed-by: holdfast
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:record.json: {}
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
      f:type: {}
    manager: holdfast-controller
    operation: Update
    time: "2027-01-02T05:44:38Z"
  name: immutable.holdfast-record
  namespace: released
type: holdfast.dev/record
---
apiVersion: v1
data:
  cred: Z2xzYV9QNUg3UkVEUURWUjZOVjRSWVI3Q1dYTUVQWg==
kind: Secret
metadata:
  annotations:
    fluxcd.controlplane.io/prune: disabled
    helm.sh/resource-policy: keep
    holdfast.dev/stamp: '{"format":1,"lineage":"832e791d-0e52-442a-b7a3-5154acf40f6c","sequence":3,"secret":"issued","holder":"issued","values":{"cred":{"version":1,"origin":"generated","createdAt":"2027-01-02T05:44:38Z","recipe":"grafanaToken
      SecretBackend/issuer {\"serviceAccount\":\"shop\"}","verbatim":true,"credential":{"id":"beaf89f67c9b8d2c02a5d916","source":"grafanaToken","backend":"issuer","parameters":{"role":"Editor","serviceAccount":"shop"},"handle":"own-account","location":"31f0c58115c7","home":"2774a630-8f16-4563-b6a5-eee39f642a4a/released"}}},"keys":["cred"]}'
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    holdfast.dev/managed: "true"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:cred: {}
      f:metadata:
        f:annotations:
          f:fluxcd.controlplane.io/prune: {}
          f:helm.sh/resource-policy: {}
          f:holdfast.dev/stamp: {}
          f:kustomize.toolkit.fluxcd.io/prune: {}
        f:labels:
          f:holdfast.dev/managed: {}
      f:type: {}
    manager: holdfast-controller
    operation: Apply
    time: "2027-01-02T05:44:38Z"
  name: issued
  namespace: released
type: Opaque
---
apiVersion: v1
data:
  record.json: eyJmb3JtYXQiOjEsImxpbmVhZ2UiOiI4MzJlNzkxZC0wZTUyLTQ0MmEtYjdhMy01MTU0YWNmNDBmNmMiLCJzZXF1ZW5jZSI6Mywic2VjcmV0IjoiaXNzdWVkIiwiaG9sZGVyIjoiaXNzdWVkIiwidHlwZSI6Ik9wYXF1ZSIsInZhbHVlcyI6eyJjcmVkIjp7InZlcnNpb24iOjEsIm9yaWdpbiI6ImdlbmVyYXRlZCIsImNyZWF0ZWRBdCI6IjIwMjctMDEtMDJUMDU6NDQ6MzhaIiwicmVjaXBlIjoiZ3JhZmFuYVRva2VuIFNlY3JldEJhY2tlbmQvaXNzdWVyIHtcInNlcnZpY2VBY2NvdW50XCI6XCJzaG9wXCJ9IiwidmVyYmF0aW0iOnRydWUsImNyZWRlbnRpYWwiOnsiaWQiOiJiZWFmODlmNjdjOWI4ZDJjMDJhNWQ5MTYiLCJzb3VyY2UiOiJncmFmYW5hVG9rZW4iLCJiYWNrZW5kIjoiaXNzdWVyIiwicGFyYW1ldGVycyI6eyJyb2xlIjoiRWRpdG9yIiwic2VydmljZUFjY291bnQiOiJzaG9wIn0sImhhbmRsZSI6Im93bi1hY2NvdW50IiwibG9jYXRpb24iOiIzMWYwYzU4MTE1YzciLCJob21lIjoiMjc3NGE2MzAtOGYxNi00NTYzLWI2YTUtZWVlMzlmNjQyYTRhL3JlbGVhc2VkIn0sImRhdGEiOiJaMnh6WVY5UU5VZzNVa1ZFVVVSV1VqWk9WalJTV1ZJM1ExZFlUVVZRV2c9PSIsIm1hZGVGb3IiOiJjNmEyYjY5ZC0wNGM3LTQ5ZDctYTY1My1lYzgzODk2NzMwODEifX0sImRpZ2VzdCI6IjgyNzBkNWQ0OGFkZGNiZmU3N2VjOGFjZGQ1M2NiOWFjYjQ2NDQzYmFiZmU2Y2FjNTJkNGFjYjE3OWQ5NGY4N2MifQ==
kind: Secret
metadata:
  labels:
    app.kubernetes.io/managed-by: holdfast
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:record.json: {}
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
      f:type: {}
    manager: holdfast-controller
    operation: Update
    time: "2027-01-02T05:44:38Z"
  name: issued.holdfast-record
  namespace: released
type: holdfast.dev/record
---
apiVersion: v1
data:
  hash: JDJhJDA0JEVhbFdERDNoeXJGVGhuRnhXYUFOaWVha2txVFZyaEFGeG5GYUVmTlkuZmhmSFd1czdQNi9x
  id: ZTY1YmNhNTktNDM0Mi00OWE5LWFhZTItYTE1OGNkMjY5YjZk
  key: djZWRzVuSG5XQmluS2hwQlpsVmVWc1F3Z0FtK3E4NEZVTXk3SXdmdHJQYz0=
  pair: LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0tCk1JR0hBZ0VBTUJNR0J5cUdTTTQ5QWdFR0NDcUdTTTQ5QXdFSEJHMHdhd0lCQVFRZzEvTjE5dHF2VUFKbU9Cb2YKd1B3bVR2Ym5qdHlERWJySk9EZGhmV29wSys2aFJBTkNBQVNkLysrRGpZcXRLUHZVNGZGODdjc0QvRUlUZWJJKwphYTdKRXlNTSsxOTN1MWlidTUzM0Z0Tkd3OUtTR1J2Q2E3VkZmWElpUmhFeitIdnV3RWFHUWJrTQotLS0tLUVORCBQUklWQVRFIEtFWS0tLS0tCg==
  pair.pub: LS0tLS1CRUdJTiBQVUJMSUMgS0VZLS0tLS0KTUZrd0V3WUhLb1pJemowQ0FRWUlLb1pJemowREFRY0RRZ0FFbmYvdmc0MktyU2o3MU9IeGZPM0xBL3hDRTNteQpQbW11eVJNakRQdGZkN3RZbTd1ZDl4YlRSc1BTa2hrYndtdTFSWDF5SWtZUk0vaDc3c0JHaGtHNURBPT0KLS0tLS1FTkQgUFVCTElDIEtFWS0tLS0tCg==
  password: ZXVPTWEqaSV6ZW9iRXlrRUxneXYucn43WFM4UFhNTks=
  ssh: LS0tLS1CRUdJTiBPUEVOU1NIIFBSSVZBVEUgS0VZLS0tLS0KYjNCbGJuTnphQzFyWlhrdGRqRUFBQUFBQkc1dmJtVUFBQUFFYm05dVpRQUFBQUFBQUFBQkFBQUFNd0FBQUF0egpjMmd0WldReU5UVXhPUUFBQUNBQlNRSnNUdlF6VDY0L1FWTWFWbVBDa3ZLcnc2a05WVlVhMmo4OVJBOUlsZ0FBCkFJaC9UYkJOZjAyd1RRQUFBQXR6YzJndFpXUXlOVFV4T1FBQUFDQUJTUUpzVHZRelQ2NC9RVk1hVm1QQ2t2S3IKdzZrTlZWVWEyajg5UkE5SWxnQUFBRUJpVXVUSFk3RDhlaGJITG5kQVQyc2FWVHU5aWRLYmNNMkpPdmd1eFlBRQprd0ZKQW14TzlETlByajlCVXhwV1k4S1M4cXZEcVExVlZScmFQejFFRDBpV0FBQUFBQUVDQXdRRgotLS0tLUVORCBPUEVOU1NIIFBSSVZBVEUgS0VZLS0tLS0K
  ssh.pub: c3NoLWVkMjU1MTkgQUFBQUMzTnphQzFsWkRJMU5URTVBQUFBSUFGSkFteE85RE5Qcmo5QlV4cFdZOEtTOHF2RHFRMVZWUnJhUHoxRUQwaVcK
  tls.ca.crt: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJhekNDQVJLZ0F3SUJBZ0lVTjVXSDh3eDZQRnc2ZDJidytnSUJYdmJabWlRd0NnWUlLb1pJemowRUF3SXcKRFRFTE1Ba0dBMVVFQXhNQ1pHSXdJQmNOTWpjd01UQXlNRFV6T1RNM1doZ1BNakV5TmpFeU1Ea3dOVFEwTXpkYQpNQTB4Q3pBSkJnTlZCQU1UQW1SaU1Ga3dFd1lIS29aSXpqMENBUVlJS29aSXpqMERBUWNEUWdBRTFWeWxWbXRMCmt1bmN2OUQ1cnNGcmx2dkhLTUNWWWVTUEJnUlBaanhkTGlKMjFVOE1pbE9CcmRHbjQvVG1wM0VFSkNpby8rV1MKR2xGS21OTnMwZjM5YzZOT01Fd3dEZ1lEVlIwUEFRSC9CQVFEQWdlQU1CMEdBMVVkSlFRV01CUUdDQ3NHQVFVRgpCd01DQmdnckJnRUZCUWNEQVRBTUJnTlZIUk1CQWY4RUFqQUFNQTBHQTFVZEVRUUdNQVNDQW1SaU1Bb0dDQ3FHClNNNDlCQU1DQTBjQU1FUUNJQ3llMTBVL1JzY2hMUEtnM09uMG13bXBJNzB6L2czR0labTFwUFNvQnRGYUFpQlkKemlsSUFoUWE2UjhDeitOc0tJamdkQW5wN3VrVmt0ZjdnS1NoQ3ZNbjF3PT0KLS0tLS1FTkQgQ0VSVElGSUNBVEUtLS0tLQo=
  tls.crt: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJhekNDQVJLZ0F3SUJBZ0lVTjVXSDh3eDZQRnc2ZDJidytnSUJYdmJabWlRd0NnWUlLb1pJemowRUF3SXcKRFRFTE1Ba0dBMVVFQXhNQ1pHSXdJQmNOTWpjd01UQXlNRFV6T1RNM1doZ1BNakV5TmpFeU1Ea3dOVFEwTXpkYQpNQTB4Q3pBSkJnTlZCQU1UQW1SaU1Ga3dFd1lIS29aSXpqMENBUVlJS29aSXpqMERBUWNEUWdBRTFWeWxWbXRMCmt1bmN2OUQ1cnNGcmx2dkhLTUNWWWVTUEJnUlBaanhkTGlKMjFVOE1pbE9CcmRHbjQvVG1wM0VFSkNpby8rV1MKR2xGS21OTnMwZjM5YzZOT01Fd3dEZ1lEVlIwUEFRSC9CQVFEQWdlQU1CMEdBMVVkSlFRV01CUUdDQ3NHQVFVRgpCd01DQmdnckJnRUZCUWNEQVRBTUJnTlZIUk1CQWY4RUFqQUFNQTBHQTFVZEVRUUdNQVNDQW1SaU1Bb0dDQ3FHClNNNDlCQU1DQTBjQU1FUUNJQ3llMTBVL1JzY2hMUEtnM09uMG13bXBJNzB6L2czR0labTFwUFNvQnRGYUFpQlkKemlsSUFoUWE2UjhDeitOc0tJamdkQW5wN3VrVmt0ZjdnS1NoQ3ZNbjF3PT0KLS0tLS1FTkQgQ0VSVElGSUNBVEUtLS0tLQo=
  tls.key: LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0tCk1JR0hBZ0VBTUJNR0J5cUdTTTQ5QWdFR0NDcUdTTTQ5QXdFSEJHMHdhd0lCQVFRZy9INUl4YXl0ZFNzc1NBcjcKYURGR2NUMCtHTHVPTlBvSm5lZjVqUURORnpHaFJBTkNBQVRWWEtWV2EwdVM2ZHkvMFBtdXdXdVcrOGNvd0pWaAo1SThHQkU5bVBGMHVJbmJWVHd5S1U0R3QwYWZqOU9hbmNRUWtLS2ovNVpJYVVVcVkwMnpSL2YxegotLS0tLUVORCBQUklWQVRFIEtFWS0tLS0tCg==
  token: ZXlKaGJHY2lPaUpJVXpJMU5pSXNJblI1Y0NJNklrcFhWQ0o5LmV5SnBZWFFpT2pFM09UZzROamcyTnpjc0luSnZiR1VpT2lKaGJtOXVJbjAuNUhHSWJ6NEVfM0phMlV4Mkp6NXliNU8wcEZPbGJRakRCclBMMkZ3N2pPUQ==
  url: ZGI6Ly9ldU9NYSUyQWklMjV6ZW9iRXlrRUxneXYucn43WFM4UFhNTksvZmIxMTFiMjE0NjBhMDNhN2Q4Mjk0ODk5MGI0MzY3NDE4ZjkzYTQ1YzE4M2IwYThlNmViMGE5NTIwNDlhNWVjYQ==
kind: Secret
metadata:
  annotations:
    fluxcd.controlplane.io/prune: disabled
    helm.sh/resource-policy: keep
    holdfast.dev/stamp: '{"format":1,"lineage":"58045a50-43bf-4a37-b2d4-45a97d24a35a","sequence":1,"secret":"kinds","holder":"kinds","values":{"hash":{"version":1,"origin":"generated","createdAt":"2027-01-02T05:44:37Z","recipe":"derived
      bcrypt 69380c823f08"},"id":{"version":1,"origin":"generated","createdAt":"2027-01-02T05:44:37Z","recipe":"uuid"},"key":{"version":1,"origin":"generated","createdAt":"2027-01-02T05:44:37Z","recipe":"32
      bytes","spelling":"base64"},"pair":{"version":1,"origin":"generated","createdAt":"2027-01-02T05:44:37Z","recipe":"ECDSA-256
      key","spelling":"PKCS8"},"pair.pub":{"version":1,"origin":"generated","createdAt":"2027-01-02T05:44:37Z","recipe":"derived
      public key a426739c102b"},"password":{"version":1,"origin":"generated","createdAt":"2027-01-02T05:44:37Z","recipe":"password,
      28 letters and digits, 4 of !#%*+-.=?@^_~"},"pepper":{"version":1,"origin":"generated","createdAt":"2027-01-02T05:44:37Z","recipe":"32
      bytes","spelling":"hex"},"ssh":{"version":1,"origin":"generated","createdAt":"2027-01-02T05:44:37Z","recipe":"SSH
      Ed25519 key"},"ssh.pub":{"version":1,"origin":"generated","createdAt":"2027-01-02T05:44:37Z","recipe":"derived
      public key cb78202c7118"},"tls.ca.crt":{"version":1,"origin":"generated","createdAt":"2027-01-02T05:44:37Z","recipe":"derived
      root certificate 74234e98afe7"},"tls.crt":{"version":1,"origin":"generated","createdAt":"2027-01-02T05:44:37Z","recipe":"derived
      certificate fbd4b1a6cb91"},"tls.key":{"version":1,"origin":"generated","createdAt":"2027-01-02T05:44:37Z","recipe":"ECDSA-256
      key","spelling":"PKCS8"},"token":{"version":1,"origin":"generated","createdAt":"2027-01-02T05:44:37Z","recipe":"derived
      jwt 8ebf6191c829"}},"keys":["hash","id","key","pair","pair.pub","password","ssh","ssh.pub","tls.ca.crt","tls.crt","tls.key","token"],"templates":["url"],"labels":["team"]}'
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    holdfast.dev/managed: "true"
    team: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:hash: {}
        f:id: {}
        f:key: {}
        f:pair: {}
        f:pair.pub: {}
        f:password: {}
        f:ssh: {}
        f:ssh.pub: {}
        f:tls.ca.crt: {}
        f:tls.crt: {}
        f:tls.key: {}
        f:token: {}
        f:url: {}
      f:metadata:
        f:annotations:
          f:fluxcd.controlplane.io/prune: {}
          f:helm.sh/resource-policy: {}
          f:holdfast.dev/stamp: {}
          f:kustomize.toolkit.fluxcd.io/prune: {}
        f:labels:
          f:holdfast.dev/managed: {}
          f:team: {}
      f:type: {}
    manager: holdfast-controller
    operation: Apply
    time: "2027-01-02T05:44:37Z"
  name: kinds
  namespace: released
type: Opaque
---
apiVersion: v1
data:
  record.json: eyJmb3JtYXQiOjEsImxpbmVhZ2UiOiI1ODA0NWE1MC00M2JmLTRhMzctYjJkNC00NWE5N2QyNGEzNWEiLCJzZXF1ZW5jZSI6MSwic2VjcmV0Ijoia2luZHMiLCJob2xkZXIiOiJraW5kcyIsInR5cGUiOiJPcGFxdWUiLCJ2YWx1ZXMiOnsiaGFzaCI6eyJ2ZXJzaW9uIjoxLCJvcmlnaW4iOiJnZW5lcmF0ZWQiLCJjcmVhdGVkQXQiOiIyMDI3LTAxLTAyVDA1OjQ0OjM3WiIsInJlY2lwZSI6ImRlcml2ZWQgYmNyeXB0IDY5MzgwYzgyM2YwOCIsImRhdGEiOiJKREpoSkRBMEpFVmhiRmRFUkROb2VYSkdWR2h1Um5oWFlVRk9hV1ZoYTJ0eFZGWnlhRUZHZUc1R1lVVm1UbGt1Wm1obVNGZDFjemRRTmk5eCIsIm1hZGVGb3IiOiI0NTg2MDlkYy0yYmRhLTQyMDEtOTFlNC00NjM0MjZlNTNiN2IiLCJiYXNpcyI6IjhjZmRiMGMxMmZjZDA0NjBlN2VjOWU2NWQxNTgxYWMxODM1OTIwOTBkMTcxNjMyMmJlMjFjNTg5MTZmODc0MDAifSwiaWQiOnsidmVyc2lvbiI6MSwib3JpZ2luIjoiZ2VuZXJhdGVkIiwiY3JlYXRlZEF0IjoiMjAyNy0wMS0wMlQwNTo0NDozN1oiLCJyZWNpcGUiOiJ1dWlkIiwiZGF0YSI6IlpUWTFZbU5oTlRrdE5ETTBNaTAwT1dFNUxXRmhaVEl0WVRFMU9HTmtNalk1WWpaayIsIm1hZGVGb3IiOiI0NTg2MDlkYy0yYmRhLTQyMDEtOTFlNC00NjM0MjZlNTNiN2IifSwia2V5Ijp7InZlcnNpb24iOjEsIm9yaWdpbiI6ImdlbmVyYXRlZCIsImNyZWF0ZWRBdCI6IjIwMjctMDEtMDJUMDU6NDQ6MzdaIiwicmVjaXBlIjoiMzIgYnl0ZXMiLCJzcGVsbGluZyI6ImJhc2U2NCIsImRhdGEiOiJkalpXUnpWdVNHNVhRbWx1UzJod1FscHNWbVZXYzFGM1owRnRLM0U0TkVaVlRYazNTWGRtZEhKUVl6MD0iLCJtYWRlRm9yIjoiNDU4NjA5ZGMtMmJkYS00MjAxLTkxZTQtNDYzNDI2ZTUzYjdiIn0sInBhaXIiOnsidmVyc2lvbiI6MSwib3JpZ2luIjoiZ2VuZXJhdGVkIiwiY3JlYXRlZEF0IjoiMjAyNy0wMS0wMlQwNTo0NDozN1oiLCJyZWNpcGUiOiJFQ0RTQS0yNTYga2V5Iiwic3BlbGxpbmciOiJQS0NTOCIsImRhdGEiOiJMUzB0TFMxQ1JVZEpUaUJRVWtsV1FWUkZJRXRGV1MwdExTMHRDazFKUjBoQlowVkJUVUpOUjBKNWNVZFRUVFE1UVdkRlIwTkRjVWRUVFRRNVFYZEZTRUpITUhkaGQwbENRVkZSWnpFdlRqRTVkSEYyVlVGS2JVOUNiMllLZDFCM2JWUjJZbTVxZEhsRVJXSnlTazlFWkdobVYyOXdTeXMyYUZKQlRrTkJRVk5rTHlzclJHcFpjWFJMVUhaVk5HWkdPRGRqYzBRdlJVbFVaV0pKS3dwaFlUZEtSWGxOVFNzeE9UTjFNV2xpZFRVek0wWjBUa2QzT1V0VFIxSjJRMkUzVmtabVdFbHBVbWhGZWl0SWRuVjNSV0ZIVVdKclRRb3RMUzB0TFVWT1JDQlFVa2xXUVZSRklFdEZXUzB0TFMwdENnPT0iLCJtYWRlRm9yIjoiNDU4NjA5ZGMtMmJkYS00MjAxLTkxZTQtNDYzNDI2ZTUzYjdiIn0sInBhaXIucHViIjp7InZlcnNpb24iOjEsIm9yaWdpbiI6ImdlbmVyYXRlZCIsImNyZWF0ZWRBdCI6IjIwMjctMDEtMDJUMDU6NDQ6MzdaIiwicmVjaXBlIjoiZGVyaXZlZCBwdWJsaWMga2V5IGE0MjY3MzljMTAyYiIsImRhdGEiOiJMUzB0TFMxQ1JVZEpUaUJRVlVKTVNVTWdTMFZaTFMwdExTMEtUVVpyZDBWM1dVaExiMXBKZW1vd1EwRlJXVWxMYjFwSmVtb3dSRUZSWTBSUlowRkZibVl2ZG1jME1rdHlVMm8zTVU5SWVHWlBNMHhCTDNoRFJUTnRlUXBRYlcxMWVWSk5ha1JRZEdaa04zUlpiVGQxWkRsNFlsUlNjMUJUYTJoclluZHRkVEZTV0RGNVNXdFpVazB2YURjM2MwSkhhR3RITlVSQlBUMEtMUzB0TFMxRlRrUWdVRlZDVEVsRElFdEZXUzB0TFMwdENnPT0iLCJtYWRlRm9yIjoiNDU4NjA5ZGMtMmJkYS00MjAxLTkxZTQtNDYzNDI2ZTUzYjdiIiwiYmFzaXMiOiIzYmExNzQxZTJkZDk3YWZhZTk2OWZjNWU2MTY0NzliNTU5YjEyNjM0ZjlmZWZlY2IyMzViM2JiZWFhOTRjOTc1In0sInBhc3N3b3JkIjp7InZlcnNpb24iOjEsIm9yaWdpbiI6ImdlbmVyYXRlZCIsImNyZWF0ZWRBdCI6IjIwMjctMDEtMDJUMDU6NDQ6MzdaIiwicmVjaXBlIjoicGFzc3dvcmQsIDI4IGxldHRlcnMgYW5kIGRpZ2l0cywgNCBvZiAhIyUqKy0uPT9AXl9+IiwiZGF0YSI6IlpYVlBUV0VxYVNWNlpXOWlSWGxyUlV4bmVYWXVjbjQzV0ZNNFVGaE5Ua3M9IiwibWFkZUZvciI6IjQ1ODYwOWRjLTJiZGEtNDIwMS05MWU0LTQ2MzQyNmU1M2I3YiJ9LCJwZXBwZXIiOnsidmVyc2lvbiI6MSwib3JpZ2luIjoiZ2VuZXJhdGVkIiwiY3JlYXRlZEF0IjoiMjAyNy0wMS0wMlQwNTo0NDozN1oiLCJyZWNpcGUiOiIzMiBieXRlcyIsInNwZWxsaW5nIjoiaGV4IiwiZGF0YSI6IllqSTRZMk5tTmpOaU5XRmlNemxpTm1FNU16SmlabU01TXpVeU16UmxZemszTnpNNFpHRXhZek01TUdVME0ySmtORGcxTldaak9EY3pOV1EyWVdWak1RPT0iLCJtYWRlRm9yIjoiNDU4NjA5ZGMtMmJkYS00MjAxLTkxZTQtNDYzNDI2ZTUzYjdiIn0sInNzaCI6eyJ2ZXJzaW9uIjoxLCJvcmlnaW4iOiJnZW5lcmF0ZWQiLCJjcmVhdGVkQXQiOiIyMDI3LTAxLTAyVDA1OjQ0OjM3WiIsInJlY2lwZSI6IlNTSCBFZDI1NTE5IGtleSIsImRhdGEiOiJMUzB0TFMxQ1JVZEpUaUJQVUVWT1UxTklJRkJTU1ZaQlZFVWdTMFZaTFMwdExTMEtZak5DYkdKdVRucGhRekZ5V2xocmRHUnFSVUZCUVVGQlFrYzFkbUp0VlVGQlFVRkZZbTA1ZFZwUlFVRkJRVUZCUVVGQlFrRkJRVUZOZDBGQlFVRjBlZ3BqTW1kMFdsZFJlVTVVVlhoUFVVRkJRVU5CUWxOUlNuTlVkbEY2VkRZMEwxRldUV0ZXYlZCRGEzWkxjbmMyYTA1V1ZsVmhNbW80T1ZKQk9VbHNaMEZCQ2tGSmFDOVVZa0pPWmpBeWQxUlJRVUZCUVhSNll6Sm5kRnBYVVhsT1ZGVjRUMUZCUVVGRFFVSlRVVXB6VkhaUmVsUTJOQzlSVmsxaFZtMVFRMnQyUzNJS2R6WnJUbFpXVldFeWFqZzVVa0U1U1d4blFVRkJSVUpwVlhWVVNGazNSRGhsYUdKSVRHNWtRVlF5YzJGV1ZIVTVhV1JMWW1OTk1rcFBkbWQxZUZsQlJRcHJkMFpLUVcxNFR6bEVUbEJ5YWpsQ1ZYaHdWMWs0UzFNNGNYWkVjVkV4VmxaU2NtRlFlakZGUkRCcFYwRkJRVUZCUVVWRFFYZFJSZ290TFMwdExVVk9SQ0JQVUVWT1UxTklJRkJTU1ZaQlZFVWdTMFZaTFMwdExTMEsiLCJtYWRlRm9yIjoiNDU4NjA5ZGMtMmJkYS00MjAxLTkxZTQtNDYzNDI2ZTUzYjdiIn0sInNzaC5wdWIiOnsidmVyc2lvbiI6MSwib3JpZ2luIjoiZ2VuZXJhdGVkIiwiY3JlYXRlZEF0IjoiMjAyNy0wMS0wMlQwNTo0NDozN1oiLCJyZWNpcGUiOiJkZXJpdmVkIHB1YmxpYyBrZXkgY2I3ODIwMmM3MTE4IiwiZGF0YSI6ImMzTm9MV1ZrTWpVMU1Ua2dRVUZCUVVNelRucGhRekZzV2tSSk1VNVVSVFZCUVVGQlNVRkdTa0Z0ZUU4NVJFNVFjbW81UWxWNGNGZFpPRXRUT0hGMlJIRlJNVlpXVW5KaFVIb3hSVVF3YVZjSyIsIm1hZGVGb3IiOiI0NTg2MDlkYy0yYmRhLTQyMDEtOTFlNC00NjM0MjZlNTNiN2IiLCJiYXNpcyI6IjhmNzI1Y2VhNmY5NWZjOWYwZWU3MTFkZjFmYzYyOTMwMDNiNDdiOTRkZGEzNGFmNjcyYzFlZGE5ZjczOTFhYjAifSwidGxzLmNhLmNydCI6eyJ2ZXJzaW9uIjoxLCJvcmlnaW4iOiJnZW5lcmF0ZWQiLCJjcmVhdGVkQXQiOiIyMDI3LTAxLTAyVDA1OjQ0OjM3WiIsInJlY2lwZSI6ImRlcml2ZWQgcm9vdCBjZXJ0aWZpY2F0ZSA3NDIzNGU5OGFmZTciLCJkYXRhIjoiTFMwdExTMUNSVWRKVGlCRFJWSlVTVVpKUTBGVVJTMHRMUzB0Q2sxSlNVSmhla05EUVZKTFowRjNTVUpCWjBsVlRqVlhTRGgzZURaUVJuYzJaREppZHl0blNVSllkbUphYldsUmQwTm5XVWxMYjFwSmVtb3dSVUYzU1hjS1JGUkZURTFCYTBkQk1WVkZRWGhOUTFwSFNYZEpRbU5PVFdwamQwMVVRWGxOUkZWNlQxUk5NMWRvWjFCTmFrVjVUbXBGZVUxRWEzZE9WRkV3VFhwa1lRcE5RVEI0UTNwQlNrSm5UbFpDUVUxVVFXMVNhVTFHYTNkRmQxbElTMjlhU1hwcU1FTkJVVmxKUzI5YVNYcHFNRVJCVVdORVVXZEJSVEZXZVd4V2JYUk1DbXQxYm1OMk9VUTFjbk5HY214MmRraExUVU5XV1dWVFVFSm5VbEJhYW5oa1RHbEtNakZWT0UxcGJFOUNjbVJIYmpRdlZHMXdNMFZGU2tOcGJ5OHJWMU1LUjJ4R1MyMU9Ubk13WmpNNVl6Wk9UMDFGZDNkRVoxbEVWbEl3VUVGUlNDOUNRVkZFUVdkbFFVMUNNRWRCTVZWa1NsRlJWMDFDVVVkRFEzTkhRVkZWUmdwQ2QwMURRbWRuY2tKblJVWkNVV05FUVZSQlRVSm5UbFpJVWsxQ1FXWTRSVUZxUVVGTlFUQkhRVEZWWkVWUlVVZE5RVk5EUVcxU2FVMUJiMGREUTNGSENsTk5ORGxDUVUxRFFUQmpRVTFGVVVOSlEzbGxNVEJWTDFKelkyaE1VRXRuTTA5dU1HMTNiWEJKTnpCNkwyY3pSMGxhYlRGd1VGTnZRblJHWVVGcFFsa0tlbWxzU1VGb1VXRTJVamhEZWl0T2MwdEphbWRrUVc1d04zVnJWbXQwWmpkblMxTm9RM1pOYmpGM1BUMEtMUzB0TFMxRlRrUWdRMFZTVkVsR1NVTkJWRVV0TFMwdExRbz0iLCJtYWRlRm9yIjoiNDU4NjA5ZGMtMmJkYS00MjAxLTkxZTQtNDYzNDI2ZTUzYjdiIiwiYmFzaXMiOiJhOTNjMmI0YWI4ZDZiNTliZWJlNzE4ZGQxYjJjYjNiNjAxOWI5YWRmNGYwYzNhNWVkMTMwODAwMjE0ZDM4NWJlIn0sInRscy5jcnQiOnsidmVyc2lvbiI6MSwib3JpZ2luIjoiZ2VuZXJhdGVkIiwiY3JlYXRlZEF0IjoiMjAyNy0wMS0wMlQwNTo0NDozN1oiLCJyZWNpcGUiOiJkZXJpdmVkIGNlcnRpZmljYXRlIGZiZDRiMWE2Y2I5MSIsImRhdGEiOiJMUzB0TFMxQ1JVZEpUaUJEUlZKVVNVWkpRMEZVUlMwdExTMHRDazFKU1VKaGVrTkRRVkpMWjBGM1NVSkJaMGxWVGpWWFNEaDNlRFpRUm5jMlpESmlkeXRuU1VKWWRtSmFiV2xSZDBObldVbExiMXBKZW1vd1JVRjNTWGNLUkZSRlRFMUJhMGRCTVZWRlFYaE5RMXBIU1hkSlFtTk9UV3BqZDAxVVFYbE5SRlY2VDFSTk0xZG9aMUJOYWtWNVRtcEZlVTFFYTNkT1ZGRXdUWHBrWVFwTlFUQjRRM3BCU2tKblRsWkNRVTFVUVcxU2FVMUdhM2RGZDFsSVMyOWFTWHBxTUVOQlVWbEpTMjlhU1hwcU1FUkJVV05FVVdkQlJURldlV3hXYlhSTUNtdDFibU4yT1VRMWNuTkdjbXgyZGtoTFRVTldXV1ZUVUVKblVsQmFhbmhrVEdsS01qRlZPRTFwYkU5Q2NtUkhialF2Vkcxd00wVkZTa05wYnk4clYxTUtSMnhHUzIxT1RuTXdaak01WXpaT1QwMUZkM2RFWjFsRVZsSXdVRUZSU0M5Q1FWRkVRV2RsUVUxQ01FZEJNVlZrU2xGUlYwMUNVVWREUTNOSFFWRlZSZ3BDZDAxRFFtZG5ja0puUlVaQ1VXTkVRVlJCVFVKblRsWklVazFDUVdZNFJVRnFRVUZOUVRCSFFURlZaRVZSVVVkTlFWTkRRVzFTYVUxQmIwZERRM0ZIQ2xOTk5EbENRVTFEUVRCalFVMUZVVU5KUTNsbE1UQlZMMUp6WTJoTVVFdG5NMDl1TUcxM2JYQkpOekI2TDJjelIwbGFiVEZ3VUZOdlFuUkdZVUZwUWxrS2VtbHNTVUZvVVdFMlVqaERlaXRPYzB0SmFtZGtRVzV3TjNWclZtdDBaamRuUzFOb1EzWk5iakYzUFQwS0xTMHRMUzFGVGtRZ1EwVlNWRWxHU1VOQlZFVXRMUzB0TFFvPSIsIm1hZGVGb3IiOiI0NTg2MDlkYy0yYmRhLTQyMDEtOTFlNC00NjM0MjZlNTNiN2IiLCJiYXNpcyI6ImE0ZTJkYzFiODZjZTAzYTZlMDhiMjRmMGY0YTIyNjI1NTU0ZDU4MzYzYzIyZGZiMWUyMDFlYWRiM2Q5M2RkY2YifSwidGxzLmtleSI6eyJ2ZXJzaW9uIjoxLCJvcmlnaW4iOiJnZW5lcmF0ZWQiLCJjcmVhdGVkQXQiOiIyMDI3LTAxLTAyVDA1OjQ0OjM3WiIsInJlY2lwZSI6IkVDRFNBLTI1NiBrZXkiLCJzcGVsbGluZyI6IlBLQ1M4IiwiZGF0YSI6IkxTMHRMUzFDUlVkSlRpQlFVa2xXUVZSRklFdEZXUzB0TFMwdENrMUpSMGhCWjBWQlRVSk5SMEo1Y1VkVFRUUTVRV2RGUjBORGNVZFRUVFE1UVhkRlNFSkhNSGRoZDBsQ1FWRlJaeTlJTlVsNFlYbDBaRk56YzFOQmNqY0tZVVJHUjJOVU1DdEhUSFZQVGxCdlNtNWxaalZxVVVST1JucEhhRkpCVGtOQlFWUldXRXRXVjJFd2RWTTJaSGt2TUZCdGRYZFhkVmNyT0dOdmQwcFdhQW8xU1RoSFFrVTViVkJHTUhWSmJtSldWSGQ1UzFVMFIzUXdZV1pxT1U5aGJtTlJVV3RMUzJvdk5WcEpZVlZWY1Zrd01ucFNMMll4ZWdvdExTMHRMVVZPUkNCUVVrbFdRVlJGSUV0RldTMHRMUzB0Q2c9PSIsIm1hZGVGb3IiOiI0NTg2MDlkYy0yYmRhLTQyMDEtOTFlNC00NjM0MjZlNTNiN2IifSwidG9rZW4iOnsidmVyc2lvbiI6MSwib3JpZ2luIjoiZ2VuZXJhdGVkIiwiY3JlYXRlZEF0IjoiMjAyNy0wMS0wMlQwNTo0NDozN1oiLCJyZWNpcGUiOiJkZXJpdmVkIGp3dCA4ZWJmNjE5MWM4MjkiLCJkYXRhIjoiWlhsS2FHSkhZMmxQYVVwSlZYcEpNVTVwU1hOSmJsSTFZME5KTmtscmNGaFdRMG81TG1WNVNuQlpXRkZwVDJwRk0wOVVaelJPYW1jeVRucGpjMGx1U25aaVIxVnBUMmxLYUdKdE9YVkpiakF1TlVoSFNXSjZORVZmTTBwaE1sVjRNa3A2TlhsaU5VOHdjRVpQYkdKUmFrUkNjbEJNTWtaM04ycFBVUT09IiwibWFkZUZvciI6IjQ1ODYwOWRjLTJiZGEtNDIwMS05MWU0LTQ2MzQyNmU1M2I3YiIsImJhc2lzIjoiMTFiMDk4NzVkOTRhOWQwNDM5ZmQyNmZlMzE0ZDgzMmU0ZjU3NGVjN2JiNjMxZmMwNzVlZjZmMjFhMDljODE3NSJ9fSwiZGlnZXN0IjoiMTFhZDZlOGRjMGVkY2U0NWRmZjQ5YjkyNDZiM2ZjNWFmYWQ4NzE0YjAyM2NlMDE2Y2U5MDViZWRjMjg0MGNjYSJ9
kind: Secret
metadata:
  labels:
    app.kubernetes.io/managed-by: holdfast
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:record.json: {}
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
      f:type: {}
    manager: holdfast-controller
    operation: Update
    time: "2027-01-02T05:44:37Z"
  name: kinds.holdfast-record
  namespace: released
type: holdfast.dev/record
---
apiVersion: v1
data:
  password: ZXVPTWEqaSV6ZW9iRXlrRUxneXYucn43WFM4UFhNTks=
  url: ZGI6Ly9ldU9NYSUyQWklMjV6ZW9iRXlrRUxneXYucn43WFM4UFhNTksvZmIxMTFiMjE0NjBhMDNhN2Q4Mjk0ODk5MGI0MzY3NDE4ZjkzYTQ1YzE4M2IwYThlNmViMGE5NTIwNDlhNWVjYQ==
kind: Secret
metadata:
  annotations:
    fluxcd.controlplane.io/prune: disabled
    helm.sh/resource-policy: keep
    holdfast.dev/stamp: '{"format":1,"lineage":"65456083-6910-4c10-b7b4-e2f3cb1ed92a","sequence":1,"secret":"reader","holder":"reader","values":{"password":{"version":1,"origin":"read","createdAt":"2027-01-02T05:44:38Z","recipe":"fromSecret
      \"\" \"kinds\" \"password\"","verbatim":true},"url":{"version":1,"origin":"read","createdAt":"2027-01-02T05:44:38Z","recipe":"fromSecret
      \"\" \"kinds\" \"url\"","verbatim":true}},"keys":["password","url"]}'
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    holdfast.dev/managed: "true"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:password: {}
        f:url: {}
      f:metadata:
        f:annotations:
          f:fluxcd.controlplane.io/prune: {}
          f:helm.sh/resource-policy: {}
          f:holdfast.dev/stamp: {}
          f:kustomize.toolkit.fluxcd.io/prune: {}
        f:labels:
          f:holdfast.dev/managed: {}
      f:type: {}
    manager: holdfast-controller
    operation: Apply
    time: "2027-01-02T05:44:38Z"
  name: reader
  namespace: released
type: Opaque
---
apiVersion: v1
data:
  record.json: eyJmb3JtYXQiOjEsImxpbmVhZ2UiOiI2NTQ1NjA4My02OTEwLTRjMTAtYjdiNC1lMmYzY2IxZWQ5MmEiLCJzZXF1ZW5jZSI6MSwic2VjcmV0IjoicmVhZGVyIiwiaG9sZGVyIjoicmVhZGVyIiwidHlwZSI6Ik9wYXF1ZSIsInZhbHVlcyI6eyJwYXNzd29yZCI6eyJ2ZXJzaW9uIjoxLCJvcmlnaW4iOiJyZWFkIiwiY3JlYXRlZEF0IjoiMjAyNy0wMS0wMlQwNTo0NDozOFoiLCJyZWNpcGUiOiJmcm9tU2VjcmV0IFwiXCIgXCJraW5kc1wiIFwicGFzc3dvcmRcIiIsInZlcmJhdGltIjp0cnVlLCJkYXRhIjoiWlhWUFRXRXFhU1Y2Wlc5aVJYbHJSVXhuZVhZdWNuNDNXRk00VUZoTlRrcz0iLCJtYWRlRm9yIjoiOGU1Nzc3ZmMtZDBhOS00ZjUxLWFkNDgtZmJkN2NjODdlNTU4In0sInVybCI6eyJ2ZXJzaW9uIjoxLCJvcmlnaW4iOiJyZWFkIiwiY3JlYXRlZEF0IjoiMjAyNy0wMS0wMlQwNTo0NDozOFoiLCJyZWNpcGUiOiJmcm9tU2VjcmV0IFwiXCIgXCJraW5kc1wiIFwidXJsXCIiLCJ2ZXJiYXRpbSI6dHJ1ZSwiZGF0YSI6IlpHSTZMeTlsZFU5TllTVXlRV2tsTWpWNlpXOWlSWGxyUlV4bmVYWXVjbjQzV0ZNNFVGaE5Ua3N2Wm1JeE1URmlNakUwTmpCaE1ETmhOMlE0TWprME9EazVNR0kwTXpZM05ERTRaamt6WVRRMVl6RTRNMkl3WVRobE5tVmlNR0U1TlRJd05EbGhOV1ZqWVE9PSIsIm1hZGVGb3IiOiI4ZTU3NzdmYy1kMGE5LTRmNTEtYWQ0OC1mYmQ3Y2M4N2U1NTgifX0sImRpZ2VzdCI6ImNhYjRhMzNkY2RiMDYzNmU4ODVjMTA5NmI4NDMyNzdlNTAzM2U1Yzc3YTIyMjc0ODAyMjI3NGY5M2EyN2U1YzAifQ==
kind: Secret
metadata:
  labels:
    app.kubernetes.io/managed-by: holdfast
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:record.json: {}
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
      f:type: {}
    manager: holdfast-controller
    operation: Update
    time: "2027-01-02T05:44:38Z"
  name: reader.holdfast-record
  namespace: released
type: holdfast.dev/record
---
apiVersion: v1
data:
  key: ZjMxOWI0MmJiMGQ4NDQ5OWMxODQ0MjE4MTAwZDVhOGY5YmFkYTE3ZWVhYjA4ZmYyMDEyYTVjYTNlYjZiZGY2NA==
  ring: ZjMxOWI0MmJiMGQ4NDQ5OWMxODQ0MjE4MTAwZDVhOGY5YmFkYTE3ZWVhYjA4ZmYyMDEyYTVjYTNlYjZiZGY2NCw5NDk3MWU4ZWY4MGRiMTAxNDNhNTEzMzdmN2YyZGIzNDkyOTBjOGMwZTIzYmZmOTU2ZWQyYjFkMjE0ZTY4Y2Ni
kind: Secret
metadata:
  annotations:
    fluxcd.controlplane.io/prune: disabled
    helm.sh/resource-policy: keep
    holdfast.dev/stamp: '{"format":1,"lineage":"05b7fd68-dde3-4e4a-826d-a172ac1d32aa","sequence":2,"secret":"rotated","holder":"rotated","changes":1,"mark":"1-c0ca459e","values":{"key":{"version":2,"revision":1,"origin":"generated","createdAt":"2027-01-02T05:44:37Z","recipe":"32
      bytes","spelling":"hex","replaces":1,"previousInUse":true},"undeclared":{"version":1,"origin":"generated","createdAt":"2027-01-02T05:44:37Z","recipe":"uuid"}},"keys":["key"],"templates":["ring"]}'
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    holdfast.dev/managed: "true"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:key: {}
        f:ring: {}
      f:metadata:
        f:annotations:
          f:fluxcd.controlplane.io/prune: {}
          f:helm.sh/resource-policy: {}
          f:holdfast.dev/stamp: {}
          f:kustomize.toolkit.fluxcd.io/prune: {}
        f:labels:
          f:holdfast.dev/managed: {}
      f:type: {}
    manager: holdfast-controller
    operation: Apply
    time: "2027-01-02T05:44:37Z"
  name: rotated
  namespace: released
type: Opaque
---
apiVersion: v1
data:
  record.json: eyJmb3JtYXQiOjEsImxpbmVhZ2UiOiIwNWI3ZmQ2OC1kZGUzLTRlNGEtODI2ZC1hMTcyYWMxZDMyYWEiLCJzZXF1ZW5jZSI6Miwic2VjcmV0Ijoicm90YXRlZCIsImhvbGRlciI6InJvdGF0ZWQiLCJjaGFuZ2VzIjoxLCJtYXJrIjoiMS1jMGNhNDU5ZSIsInR5cGUiOiJPcGFxdWUiLCJ2YWx1ZXMiOnsia2V5Ijp7InZlcnNpb24iOjIsInJldmlzaW9uIjoxLCJvcmlnaW4iOiJnZW5lcmF0ZWQiLCJjcmVhdGVkQXQiOiIyMDI3LTAxLTAyVDA1OjQ0OjM3WiIsInJlY2lwZSI6IjMyIGJ5dGVzIiwic3BlbGxpbmciOiJoZXgiLCJyZXBsYWNlcyI6MSwicHJldmlvdXNJblVzZSI6dHJ1ZSwiZGF0YSI6IlpqTXhPV0kwTW1KaU1HUTRORFE1T1dNeE9EUTBNakU0TVRBd1pEVmhPR1k1WW1Ga1lURTNaV1ZoWWpBNFptWXlNREV5WVRWallUTmxZalppWkdZMk5BPT0iLCJwcmV2aW91cyI6Ik9UUTVOekZsT0dWbU9EQmtZakV3TVRRellUVXhNek0zWmpkbU1tUmlNelE1TWprd1l6aGpNR1V5TTJKbVpqazFObVZrTW1JeFpESXhOR1UyT0dOallnPT0iLCJtYWRlRm9yIjoiY2NjY2VhZTItMjJmMi00MGI1LTgxNTItZjJmYjdiNDBmZDIzIiwiZ3JhY2VGcm9tIjoiMjAyNy0wMS0wMlQwNTo0NDozNy45Mjc1MzcxMThaIn0sInVuZGVjbGFyZWQiOnsidmVyc2lvbiI6MSwib3JpZ2luIjoiZ2VuZXJhdGVkIiwiY3JlYXRlZEF0IjoiMjAyNy0wMS0wMlQwNTo0NDozN1oiLCJyZWNpcGUiOiJ1dWlkIiwiZGF0YSI6Ik4yRXdNV1UyT1RZdE0yVXdaQzAwTVRVd0xXSmxORGN0WVRZMU9HWTVNVGs1TTJZMCIsIm1hZGVGb3IiOiJjY2NjZWFlMi0yMmYyLTQwYjUtODE1Mi1mMmZiN2I0MGZkMjMifX0sImRpZ2VzdCI6IjUyYmEyM2E4NjNlMDljMzdkN2UwZmI4NGYwZGE3NDViOTdjNDg4ZjM2ZjgxYTMyOTUwOTYxNWM5NTNlNWEyY2MiLCJyb2xsZWRPdXQiOjF9
kind: Secret
metadata:
  labels:
    app.kubernetes.io/managed-by: holdfast
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:record.json: {}
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
      f:type: {}
    manager: holdfast-controller
    operation: Update
    time: "2027-01-02T05:44:37Z"
  name: rotated.holdfast-record
  namespace: released
type: holdfast.dev/record
---
apiVersion: v1
data:
  a: MVBMSmlzM2U0MG56amFsdExrSTFWYlJTb09PckZOc3c=
kind: Secret
metadata:
  annotations:
    fluxcd.controlplane.io/prune: disabled
    helm.sh/resource-policy: keep
    holdfast.dev/stamp: '{"format":1,"lineage":"60561da5-281c-44b2-90ab-0a71a2c22979","sequence":2,"secret":"stored","holder":"stored","changes":1,"mark":"1-99a0fe21","values":{"a":{"version":2,"revision":1,"origin":"generated","createdAt":"2027-01-02T05:44:39Z","recipe":"password,
      32 letters and digits","replaces":1,"synced":{"a15592c54abd":{"version":2,"made":"2027-01-02T05:44:39Z","line":"72ab84","at":"2027-01-02T05:44:38Z"}}}},"keys":["a"]}'
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    holdfast.dev/managed: "true"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:a: {}
      f:metadata:
        f:annotations:
          f:fluxcd.controlplane.io/prune: {}
          f:helm.sh/resource-policy: {}
          f:holdfast.dev/stamp: {}
          f:kustomize.toolkit.fluxcd.io/prune: {}
        f:labels:
          f:holdfast.dev/managed: {}
      f:type: {}
    manager: holdfast-controller
    operation: Apply
    time: "2027-01-02T05:44:38Z"
  name: stored
  namespace: released
type: Opaque
---
apiVersion: v1
data:
  record.json: eyJmb3JtYXQiOjEsImxpbmVhZ2UiOiI2MDU2MWRhNS0yODFjLTQ0YjItOTBhYi0wYTcxYTJjMjI5NzkiLCJzZXF1ZW5jZSI6Miwic2VjcmV0Ijoic3RvcmVkIiwiaG9sZGVyIjoic3RvcmVkIiwiY2hhbmdlcyI6MSwibWFyayI6IjEtOTlhMGZlMjEiLCJ0eXBlIjoiT3BhcXVlIiwidmFsdWVzIjp7ImEiOnsidmVyc2lvbiI6MiwicmV2aXNpb24iOjEsIm9yaWdpbiI6ImdlbmVyYXRlZCIsImNyZWF0ZWRBdCI6IjIwMjctMDEtMDJUMDU6NDQ6MzlaIiwicmVjaXBlIjoicGFzc3dvcmQsIDMyIGxldHRlcnMgYW5kIGRpZ2l0cyIsInJlcGxhY2VzIjoxLCJzeW5jZWQiOnsiYTE1NTkyYzU0YWJkIjp7InZlcnNpb24iOjIsIm1hZGUiOiIyMDI3LTAxLTAyVDA1OjQ0OjM5WiIsImxpbmUiOiI3MmFiODQiLCJhdCI6IjIwMjctMDEtMDJUMDU6NDQ6MzhaIn19LCJkYXRhIjoiTVZCTVNtbHpNMlUwTUc1NmFtRnNkRXhyU1RGV1lsSlRiMDlQY2taT2MzYz0iLCJwcmV2aW91cyI6ImFtNU9kbUZQU1hKcGFWaFRNMUZzV0ZsV05HWlNUWHBEWkVkc1ZWaHFUVEU9IiwibWFkZUZvciI6IjIzMTE2ZjQzLTRhNGItNDI1Ny1iZjAzLTcwZTc5MmI5MjUyOSIsImdyYWNlRnJvbSI6IjIwMjctMDEtMDJUMDU6NDQ6MzguNDIyMjgxMzc1WiJ9fSwiZGlnZXN0IjoiYmYxNmFkYTdjMzM2ODE4NDA0NmM5MWMzZjRjM2Q4NDg2ZTdkZjVhMTk2NjI3YWUxOWU0MTliMjJkYTU1YzAyZCIsInJvbGxlZE91dCI6MX0=
kind: Secret
metadata:
  labels:
    app.kubernetes.io/managed-by: holdfast
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:record.json: {}
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
      f:type: {}
    manager: holdfast-controller
    operation: Update
    time: "2027-01-02T05:44:38Z"
  name: stored.holdfast-record
  namespace: released
type: holdfast.dev/record
---
apiVersion: v1
data:
  tls.crt: Zmlyc3QtY2VydGlmaWNhdGU=
  tls.key: Zmlyc3QtcHJpdmF0ZS1rZXk=
kind: Secret
metadata:
  annotations:
    fluxcd.controlplane.io/prune: disabled
    helm.sh/resource-policy: keep
    holdfast.dev/stamp: '{"format":1,"lineage":"303105b3-12ab-4d29-8587-9a92f7f965fd","sequence":1,"secret":"tls","holder":"tls","adopted":true,"values":{"tls.crt":{"version":1,"origin":"adopted","createdAt":"2027-01-02T05:44:38Z","verbatim":true}},"keys":["tls.crt"]}'
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    holdfast.dev/managed: "true"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:tls.crt: {}
      f:metadata:
        f:annotations:
          f:fluxcd.controlplane.io/prune: {}
          f:helm.sh/resource-policy: {}
          f:holdfast.dev/stamp: {}
          f:kustomize.toolkit.fluxcd.io/prune: {}
        f:labels:
          f:holdfast.dev/managed: {}
      f:type: {}
    manager: holdfast-controller
    operation: Apply
    time: "2027-01-02T05:44:38Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:tls.crt: {}
        f:tls.key: {}
      f:type: {}
    manager: cert-manager-certificates-issuing
    operation: Update
    time: "2027-01-02T05:44:38Z"
  name: tls
  namespace: released
type: kubernetes.io/tls
---
apiVersion: v1
data:
  record.json: eyJmb3JtYXQiOjEsImxpbmVhZ2UiOiIzMDMxMDViMy0xMmFiLTRkMjktODU4Ny05YTkyZjdmOTY1ZmQiLCJzZXF1ZW5jZSI6MSwic2VjcmV0IjoidGxzIiwiaG9sZGVyIjoidGxzIiwiYWRvcHRlZCI6dHJ1ZSwidHlwZSI6Imt1YmVybmV0ZXMuaW8vdGxzIiwidmFsdWVzIjp7InRscy5jcnQiOnsidmVyc2lvbiI6MSwib3JpZ2luIjoiYWRvcHRlZCIsImNyZWF0ZWRBdCI6IjIwMjctMDEtMDJUMDU6NDQ6MzhaIiwidmVyYmF0aW0iOnRydWUsImRhdGEiOiJabWx5YzNRdFkyVnlkR2xtYVdOaGRHVT0iLCJtYWRlRm9yIjoiYTk2ZjgxZGMtZmY4Yy00MTgzLWI1MTItZTU5NDk3OGI0NzgxIn19LCJkaWdlc3QiOiIxM2MwYjZjMGEzMWUxNWY4ODE2NDUwZjBhMWYxZGFmYTc2M2EyY2I5ZGY0NzE4M2Y1ODcyNDVhMDc5MzAyNjJjIn0=
kind: Secret
metadata:
  labels:
    app.kubernetes.io/managed-by: holdfast
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:record.json: {}
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
      f:type: {}
    manager: holdfast-controller
    operation: Update
    time: "2027-01-02T05:44:38Z"
  name: tls.holdfast-record
  namespace: released
type: holdfast.dev/record
---
apiVersion: holdfast.dev/v1alpha1
kind: GeneratedSecret
metadata:
  name: adopted
  namespace: released
spec:
  values:
    a:
      hidden: true
      password: {}
    b:
      uuid: {}
status:
  conditions:
  - lastTransitionTime: "2027-01-02T05:44:38Z"
    message: Secret "adopted" is up to date
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Ready
  observedGeneration: 1
  published:
    generation: 1
    keys:
    - b
    lineage: daf6b3e4-7907-4066-b72d-6c6ee17295cd
    secretName: adopted
    secretUID: e0b997a9-db03-44e4-866a-b0e295b33e8f
    sequence: 1
  values:
  - createdAt: "2027-01-02T05:44:38Z"
    name: a
    origin: adopted
    revision: 0
    version: 1
  - createdAt: "2027-01-02T05:44:38Z"
    name: b
    origin: generated
    revision: 0
    version: 1
---
apiVersion: holdfast.dev/v1alpha1
kind: GeneratedSecret
metadata:
  name: immutable
  namespace: released
spec:
  secret:
    immutable: true
  values:
    a:
      uuid: {}
status:
  conditions:
  - lastTransitionTime: "2027-01-02T05:44:38Z"
    message: Secret "immutable" is up to date
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Ready
  observedGeneration: 1
  published:
    generation: 1
    keys:
    - a
    lineage: 53322736-117b-4e8c-aa8b-45be98502d3f
    secretName: immutable
    secretUID: 15800ef6-120c-417a-a3fc-33078e5b0dc7
    sequence: 1
  values:
  - createdAt: "2027-01-02T05:44:38Z"
    name: a
    origin: generated
    revision: 0
    version: 1
---
apiVersion: holdfast.dev/v1alpha1
kind: GeneratedSecret
metadata:
  name: issued
  namespace: released
spec:
  values:
    cred:
      grafanaToken:
        backendRef:
          name: issuer
        role: Editor
        serviceAccount: shop
      rotation: {}
status:
  conditions:
  - lastTransitionTime: "2027-01-02T05:44:38Z"
    message: Secret "issued" is up to date
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Ready
  observedGeneration: 1
  published:
    generation: 1
    keys:
    - cred
    lineage: 832e791d-0e52-442a-b7a3-5154acf40f6c
    secretName: issued
    secretUID: 6af77da3-05cb-4aa7-8ef2-5a5274857e1c
    sequence: 3
  values:
  - createdAt: "2027-01-02T05:44:38Z"
    credential: beaf89f67c9b8d2c02a5d916
    name: cred
    origin: generated
    revision: 0
    version: 1
---
apiVersion: holdfast.dev/v1alpha1
kind: GeneratedSecret
metadata:
  name: kinds
  namespace: released
spec:
  secret:
    labels:
      team: shop
    template:
      url: db://{{ .password | urlescape }}/{{ .pepper | sha256sum }}
  values:
    hash:
      bcrypt:
        cost: 4
        from: password
    id:
      uuid: {}
    key:
      bytes:
        encoding: base64
      rotation:
        locked: true
    pair:
      keyPair: {}
    password:
      password:
        symbols: 4
    pepper:
      bytes: {}
      hidden: true
    ssh:
      sshKey: {}
    tls:
      certificate:
        commonName: db
        duration: 36500d
    token:
      jwt:
        claims:
          role: anon
        signedBy: pepper
status:
  conditions:
  - lastTransitionTime: "2027-01-02T05:44:37Z"
    message: Secret "kinds" is up to date
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Ready
  observedGeneration: 1
  published:
    generation: 1
    keys:
    - hash
    - id
    - key
    - pair
    - pair.pub
    - password
    - ssh
    - ssh.pub
    - tls.ca.crt
    - tls.crt
    - tls.key
    - token
    - url
    lineage: 58045a50-43bf-4a37-b2d4-45a97d24a35a
    secretName: kinds
    secretUID: 83694276-7116-4ab7-81a0-c8de01b28915
    sequence: 1
  values:
  - createdAt: "2027-01-02T05:44:37Z"
    name: hash
    origin: generated
    revision: 0
    version: 1
  - createdAt: "2027-01-02T05:44:37Z"
    name: id
    origin: generated
    revision: 0
    version: 1
  - createdAt: "2027-01-02T05:44:37Z"
    name: key
    origin: generated
    revision: 0
    version: 1
  - createdAt: "2027-01-02T05:44:37Z"
    name: pair
    origin: generated
    revision: 0
    version: 1
  - createdAt: "2027-01-02T05:44:37Z"
    name: pair.pub
    origin: generated
    revision: 0
    version: 1
  - createdAt: "2027-01-02T05:44:37Z"
    name: password
    origin: generated
    revision: 0
    version: 1
  - createdAt: "2027-01-02T05:44:37Z"
    name: pepper
    origin: generated
    revision: 0
    version: 1
  - createdAt: "2027-01-02T05:44:37Z"
    name: ssh
    origin: generated
    revision: 0
    version: 1
  - createdAt: "2027-01-02T05:44:37Z"
    name: ssh.pub
    origin: generated
    revision: 0
    version: 1
  - createdAt: "2027-01-02T05:44:37Z"
    expiresAt: "2126-12-09T05:44:37Z"
    name: tls.ca.crt
    origin: generated
    revision: 0
    version: 1
  - createdAt: "2027-01-02T05:44:37Z"
    expiresAt: "2126-12-09T05:44:37Z"
    name: tls.crt
    nextRotation: "2093-08-16T13:44:37Z"
    origin: generated
    revision: 0
    version: 1
  - createdAt: "2027-01-02T05:44:37Z"
    name: tls.key
    origin: generated
    revision: 0
    version: 1
  - createdAt: "2027-01-02T05:44:37Z"
    name: token
    origin: generated
    revision: 0
    version: 1
---
apiVersion: holdfast.dev/v1alpha1
kind: GeneratedSecret
metadata:
  name: reader
  namespace: released
spec:
  values:
    password:
      fromSecret:
        name: kinds
    url:
      fromSecret:
        name: kinds
status:
  conditions:
  - lastTransitionTime: "2027-01-02T05:44:38Z"
    message: Secret "reader" is up to date
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Ready
  observedGeneration: 1
  published:
    generation: 1
    keys:
    - password
    - url
    lineage: 65456083-6910-4c10-b7b4-e2f3cb1ed92a
    secretName: reader
    secretUID: ee620aa9-f159-477e-aad6-bff513cbb2ff
    sequence: 1
  values:
  - createdAt: "2027-01-02T05:44:38Z"
    name: password
    origin: read
    revision: 0
    version: 1
  - createdAt: "2027-01-02T05:44:38Z"
    name: url
    origin: read
    revision: 0
    version: 1
---
apiVersion: holdfast.dev/v1alpha1
kind: GeneratedSecret
metadata:
  finalizers:
  - holdfast.dev/finalizer
  name: renamed
  namespace: released
spec:
  deletionPolicy: Delete
  secret:
    name: after-rename
    template:
      t: '{{.h}}'
  values:
    a:
      rotation:
        revision: 1
      uuid: {}
    h:
      hidden: true
      uuid: {}
status:
  conditions:
  - lastTransitionTime: "2027-01-02T05:44:38Z"
    message: Secret "after-rename" is up to date
    observedGeneration: 2
    reason: Succeeded
    status: "True"
    type: Ready
  observedGeneration: 2
  published:
    generation: 2
    keys:
    - a
    - t
    lineage: 46c64bf3-43dc-4585-8166-5aba44aebb1e
    secretName: after-rename
    secretUID: 31263e5b-3a1c-4807-8689-3183f2734659
    sequence: 2
  values:
  - createdAt: "2027-01-02T05:44:38Z"
    name: a
    origin: generated
    revision: 1
    version: 2
  - createdAt: "2027-01-02T05:44:37Z"
    name: h
    origin: generated
    revision: 0
    version: 1
---
apiVersion: holdfast.dev/v1alpha1
kind: GeneratedSecret
metadata:
  name: rotated
  namespace: released
spec:
  secret:
    template:
      ring: '{{ .key }},{{ previous "key" }}'
  values:
    key:
      bytes: {}
      rotation:
        gracePeriod: forever
        revision: 1
status:
  conditions:
  - lastTransitionTime: "2027-01-02T05:44:37Z"
    message: Secret "rotated" is up to date
    observedGeneration: 2
    reason: Succeeded
    status: "True"
    type: Ready
  observedGeneration: 2
  published:
    generation: 2
    keys:
    - key
    - ring
    lineage: 05b7fd68-dde3-4e4a-826d-a172ac1d32aa
    secretName: rotated
    secretUID: bacc6f56-6db4-46e6-84f6-91c924056e3b
    sequence: 2
  values:
  - createdAt: "2027-01-02T05:44:37Z"
    name: key
    origin: generated
    revision: 1
    version: 2
---
apiVersion: holdfast.dev/v1alpha1
kind: GeneratedSecret
metadata:
  name: stored
  namespace: released
spec:
  stores:
  - backendRef:
      kind: ClusterSecretBackend
      name: released
    key: released/db
  values:
    a:
      password: {}
      rotation:
        revision: 1
status:
  conditions:
  - lastTransitionTime: "2027-01-02T05:44:38Z"
    message: Secret "stored" is up to date
    observedGeneration: 2
    reason: Succeeded
    status: "True"
    type: Ready
  observedGeneration: 2
  published:
    generation: 2
    keys:
    - a
    lineage: 60561da5-281c-44b2-90ab-0a71a2c22979
    secretName: stored
    secretUID: 016948cc-90c9-4643-a028-52cf3703f2d8
    sequence: 2
  values:
  - createdAt: "2027-01-02T05:44:39Z"
    name: a
    origin: generated
    revision: 1
    version: 2
---
apiVersion: holdfast.dev/v1alpha1
kind: GeneratedSecret
metadata:
  name: tls
  namespace: released
spec:
  values:
    tls.crt:
      existing: {}
status:
  conditions:
  - lastTransitionTime: "2027-01-02T05:44:38Z"
    message: Secret "tls" is up to date
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Ready
  observedGeneration: 1
  published:
    generation: 1
    keys:
    - tls.crt
    lineage: 303105b3-12ab-4d29-8587-9a92f7f965fd
    secretName: tls
    secretUID: dc6ac1be-de7e-45e1-b3ff-0613b8042892
    sequence: 1
  values:
  - createdAt: "2027-01-02T05:44:38Z"
    name: tls.crt
    origin: adopted
    revision: 0
    version: 1
