# A copy, a note and an anchor. Every later release must read them.
- metadata:
    name: shop.db.0a8def5c6fea.holdfast-backup
    annotations:
      backup.holdfast.dev/namespace: shop
      backup.holdfast.dev/namespace-uid: shop-uid
      backup.holdfast.dev/secret: db
      backup.holdfast.dev/holder: database
      backup.holdfast.dev/lineage: lineage
      backup.holdfast.dev/handed-over: "true"
      backup.holdfast.dev/released-at: "2027-01-02T03:04:05Z"
  type: holdfast.dev/record
  data:
    record.json: eyJmb3JtYXQiOjEsImxpbmVhZ2UiOiJsaW5lYWdlIiwic2VxdWVuY2UiOjEsInNlY3JldCI6ImRiIiwibmFtZXNwYWNlIjoic2hvcCIsImhvbGRlciI6ImRhdGFiYXNlIiwidmFsdWVzIjp7InBhc3N3b3JkIjp7InZlcnNpb24iOjEsImRhdGEiOiJZUzF3WVhOemQyOXlaQT09In19fQ==
- metadata:
    name: shop.3eedd30eebff.holdfast-namespace
  type: holdfast.dev/record
  data:
    note.json: eyJuYW1lc3BhY2UiOiJzaG9wIiwidWlkIjoic2hvcC11aWQiLCJzcG9uc29ycyI6W3sibmFtZXNwYWNlIjoidGVhbSIsInVpZCI6InRlYW0tdWlkIiwiYWNjb3VudCI6ImRlcGxveWVyIiwic3BvbnNvcnMiOlt7Im5hbWVzcGFjZSI6ImZsdXgtc3lzdGVtIiwidWlkIjoiZmx1eC11aWQifV19XSwiZ29uZUZvciI6IjEyaDBtMHMiLCJjb3VudGVkQXQiOiIyMDI3LTAxLTAyVDAzOjA0OjA1WiJ9
- metadata:
    name: holdfast-backup
  type: holdfast.dev/record
  data:
    namespace: aG9sZGZhc3QtYmFja3Vw
    uid: YmFja3VwLXVpZA==
    token: dG9rZW4=
