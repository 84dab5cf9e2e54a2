# Each alert is quiet at first and then fires, beside series that must not set it off. Time starts at 0.
rule_files: [rules.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'leader_election_master_status{name="holdfast-controller-leader-election"}', values: 1+0x10 0+0x30}
      - {series: 'leader_election_master_status{name="other"}', values: 1+0x40}
    alert_rule_test:
      - {alertname: HoldfastDown, eval_time: 15m, exp_alerts: []}
      - alertname: HoldfastDown
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No Holdfast controller is running. Secrets stay, but none is made, repaired or renewed."}
  - interval: 1m
    input_series:
      - {series: 'holdfast_generatedsecrets{namespace="shop",reason="ValueLost"}', values: 1+0x9}
      - {series: 'holdfast_generatedsecrets{namespace="wiki",reason="Succeeded"}', values: 1+0x9}
    alert_rule_test:
      - {alertname: HoldfastValueLost, eval_time: 0m, exp_alerts: []}
      - alertname: HoldfastValueLost
        eval_time: 2m
        exp_alerts:
          - exp_labels: {namespace: shop, severity: critical}
            exp_annotations: {summary: "A value in namespace shop is gone. Restore it before pods restart."}
  - interval: 1m
    input_series:
      - {series: 'holdfast_generatedsecrets{namespace="shop",reason="KeyNotFound"}', values: 1+0x30}
      - {series: 'holdfast_generatedsecrets{namespace="shop",reason="Succeeded"}', values: 1+0x30}
      - {series: 'holdfast_generatedsecrets{namespace="shop",reason="Suspended"}', values: 1+0x30}
    alert_rule_test:
      - {alertname: HoldfastNotReady, eval_time: 10m, exp_alerts: []}
      - alertname: HoldfastNotReady
        eval_time: 20m
        exp_alerts:
          - exp_labels: {namespace: shop, reason: KeyNotFound, severity: warning}
            exp_annotations: {summary: "GeneratedSecrets in namespace shop are not Ready: KeyNotFound."}
  - interval: 1m
    input_series:
      - {series: 'holdfast_overlapping_generatedsecrets{namespace="shop"}', values: 1+0x90}
    alert_rule_test:
      - {alertname: HoldfastOverlap, eval_time: 30m, exp_alerts: []}
      - alertname: HoldfastOverlap
        eval_time: 70m
        exp_alerts:
          - exp_labels: {namespace: shop, severity: warning}
            exp_annotations: {summary: "Several Flux objects apply one GeneratedSecret in namespace shop. Its Overlap condition names them."}
  - interval: 1m
    input_series:
      - {series: 'holdfast_next_rotation_timestamp_seconds{namespace="shop"}', values: 600+0x90}
      - {series: 'holdfast_next_rotation_timestamp_seconds{namespace="wiki"}', values: 600+60x90}
    alert_rule_test:
      - {alertname: HoldfastRotationOverdue, eval_time: 60m, exp_alerts: []}
      - alertname: HoldfastRotationOverdue
        eval_time: 80m
        exp_alerts:
          - exp_labels: {namespace: shop, severity: warning}
            exp_annotations: {summary: "A rotation or renewal in namespace shop is over an hour late."}
  - interval: 1m
    input_series:
      - {series: 'holdfast_next_expiry_timestamp_seconds{namespace="shop",renews="false"}', values: 1210200+0x60}
      - {series: 'holdfast_next_expiry_timestamp_seconds{namespace="wiki",renews="true"}', values: 7200+0x60}
    alert_rule_test:
      - {alertname: HoldfastExpiresSoon, eval_time: 20m, exp_alerts: []}
      - alertname: HoldfastExpiresSoon
        eval_time: 30m
        exp_alerts:
          - exp_labels: {namespace: shop, severity: warning}
            exp_annotations: {summary: "A value in namespace shop that Holdfast will not renew has under 14 days left."}
  - interval: 1m
    input_series:
      - {series: 'holdfast_next_expiry_timestamp_seconds{namespace="shop",renews="true"}', values: 600+0x30}
      - {series: 'holdfast_next_expiry_timestamp_seconds{namespace="wiki",renews="true"}', values: 600+60x30}
    alert_rule_test:
      - {alertname: HoldfastExpired, eval_time: 10m, exp_alerts: []}
      - alertname: HoldfastExpired
        eval_time: 15m
        exp_alerts:
          - exp_labels: {namespace: shop, severity: critical}
            exp_annotations: {summary: "A credential, certificate or token in namespace shop has expired."}
  - interval: 1m
    input_series:
      - {series: 'holdfast_issued_credentials{namespace="shop",state="GivenUp"}', values: 1+0x60}
      - {series: 'holdfast_issued_credentials{namespace="shop",state="InUse"}', values: 1+0x60}
      - {series: 'holdfast_issued_credentials{namespace="shop",state="Retired"}', values: 1+0x60}
    alert_rule_test:
      - {alertname: HoldfastCredentialNotRevoked, eval_time: 20m, exp_alerts: []}
      - alertname: HoldfastCredentialNotRevoked
        eval_time: 40m
        exp_alerts:
          - exp_labels: {namespace: shop, state: GivenUp, severity: warning}
            exp_annotations: {summary: "An IssuedCredential in namespace shop is GivenUp, and may still work at its provider."}
  - interval: 1m
    input_series:
      - {series: 'holdfast_backup_failed_generatedsecrets{namespace="shop"}', values: 2+0x30}
    alert_rule_test:
      - {alertname: HoldfastBackupFailing, eval_time: 10m, exp_alerts: []}
      - alertname: HoldfastBackupFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {namespace: shop, severity: warning}
            exp_annotations: {summary: "Values in namespace shop have no up-to-date backup copy, and would go with that namespace."}
  - interval: 1m
    input_series:
      - {series: 'holdfast_backend_call_duration_seconds_count{service="vault",call="read",outcome="failed"}', values: 0+3x60}
      - {series: 'holdfast_backend_call_duration_seconds_count{service="vault",call="read",outcome="answered"}', values: 0+1x60}
      - {series: 'holdfast_backend_call_duration_seconds_count{service="postgres",call="read",outcome="failed"}', values: 0+1x60}
      - {series: 'holdfast_backend_call_duration_seconds_count{service="postgres",call="read",outcome="answered"}', values: 0+9x60}
    alert_rule_test:
      - {alertname: HoldfastBackendFailing, eval_time: 10m, exp_alerts: []}
      - alertname: HoldfastBackendFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: {service: vault, severity: warning}
            exp_annotations: {summary: "Most calls to vault backends fail."}
  - interval: 1m
    input_series:
      - {series: 'holdfast_guard_secrets{namespace="shop",state="dies_with_owner"}', values: 1+0x90}
      - {series: 'holdfast_guard_secrets{namespace="shop",state="protected"}', values: 1+0x90}
      - {series: 'holdfast_guard_secrets{namespace="shop",state="owner_exempt"}', values: 1+0x90}
    alert_rule_test:
      - {alertname: HoldfastSecretAtRisk, eval_time: 30m, exp_alerts: []}
      - alertname: HoldfastSecretAtRisk
        eval_time: 70m
        exp_alerts:
          - exp_labels: {namespace: shop, state: dies_with_owner, severity: info}
            exp_annotations: {summary: "A prune could destroy a Secret of another controller in namespace shop: dies_with_owner."}
  - interval: 1m
    input_series:
      - {series: 'holdfast_notifications_dropped_total', values: 0+0x10 5+0x10}
    alert_rule_test:
      - {alertname: HoldfastNotificationsDropped, eval_time: 9m, exp_alerts: []}
      - alertname: HoldfastNotificationsDropped
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Events are not reaching notification-controller."}
  - interval: 1m
    input_series:
      - {series: 'leader_election_master_status{name="holdfast-controller-a",pod="old"}', values: 1+0x10 stale}
      - {series: 'leader_election_master_status{name="holdfast-controller-b",pod="old"}', values: 1+0x10 stale}
      - {series: 'leader_election_master_status{name="holdfast-controller-b",pod="new"}', values: 0+0x10 1+0x30}
    alert_rule_test:
      - {alertname: HoldfastShardDown, eval_time: 15m, exp_alerts: []}
      - alertname: HoldfastShardDown
        eval_time: 25m
        exp_alerts:
          - exp_labels: {name: holdfast-controller-a, severity: critical}
            exp_annotations: {summary: "No controller holds the lease holdfast-controller-a any more, so its objects are neither reconciled nor reported."}
