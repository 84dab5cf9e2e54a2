apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: holdfast
spec:
  groups:
    - name: holdfast
      rules:
        - alert: HoldfastDown
          expr: absent(leader_election_master_status{name=~".*holdfast-controller.*"} == 1)
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: "No Holdfast controller is running. Secrets stay, but none is made, repaired or renewed."
        - alert: HoldfastShardDown
          expr: max by (name) (max_over_time(leader_election_master_status{name=~".*holdfast-controller.*"}[6h])) == 1 unless max by (name) (leader_election_master_status) == 1
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: "No controller holds the lease {{ $labels.name }} any more, so its objects are neither reconciled nor reported."
        - alert: HoldfastValueLost
          expr: sum by (namespace) (holdfast_generatedsecrets{reason="ValueLost"}) > 0
          for: 1m
          labels: {severity: critical}
          annotations:
            summary: "A value in namespace {{ $labels.namespace }} is gone. Restore it before pods restart."
        - alert: HoldfastNotReady
          expr: sum by (namespace, reason) (holdfast_generatedsecrets{reason!~"Succeeded|Suspended|ValueLost"}) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "GeneratedSecrets in namespace {{ $labels.namespace }} are not Ready: {{ $labels.reason }}."
        - alert: HoldfastOverlap
          expr: sum by (namespace) (holdfast_overlapping_generatedsecrets) > 0
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: "Several Flux objects apply one GeneratedSecret in namespace {{ $labels.namespace }}. Its Overlap condition names them."
        - alert: HoldfastRotationOverdue
          expr: time() - min by (namespace) (holdfast_next_rotation_timestamp_seconds) > 3600
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "A rotation or renewal in namespace {{ $labels.namespace }} is over an hour late."
        - alert: HoldfastExpiresSoon
          expr: min by (namespace) (holdfast_next_expiry_timestamp_seconds{renews="false"}) - time() < 14 * 86400
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "A value in namespace {{ $labels.namespace }} that Holdfast will not renew has under 14 days left."
        - alert: HoldfastExpired
          expr: min by (namespace) (holdfast_next_expiry_timestamp_seconds) < time()
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: "A credential, certificate or token in namespace {{ $labels.namespace }} has expired."
        - alert: HoldfastCredentialNotRevoked
          expr: sum by (namespace, state) (holdfast_issued_credentials{state=~"RevocationFailed|GivenUp|Orphaned"}) > 0
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: "An IssuedCredential in namespace {{ $labels.namespace }} is {{ $labels.state }}, and may still work at its provider."
        - alert: HoldfastBackupFailing
          expr: sum by (namespace) (holdfast_backup_failed_generatedsecrets) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "Values in namespace {{ $labels.namespace }} have no up-to-date backup copy, and would go with that namespace."
        - alert: HoldfastBackendFailing
          expr: sum by (service) (rate(holdfast_backend_call_duration_seconds_count{outcome!="answered"}[30m])) / sum by (service) (rate(holdfast_backend_call_duration_seconds_count[30m])) > 0.5
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "Most calls to {{ $labels.service }} backends fail."
        - alert: HoldfastSecretAtRisk
          expr: sum by (namespace, state) (holdfast_guard_secrets{state=~"unprotected|dies_with_owner"}) > 0
          for: 1h
          labels: {severity: info}
          annotations:
            summary: "A prune could destroy a Secret of another controller in namespace {{ $labels.namespace }}: {{ $labels.state }}."
        - alert: HoldfastNotificationsDropped
          expr: sum(increase(holdfast_notifications_dropped_total[15m])) > 0
          for: 1m
          labels: {severity: warning}
          annotations:
            summary: "Events are not reaching notification-controller."
