// Package scenario tests the core's rules with the conversations in testdata. It has no code but its tests.
//
// A file is a list of commands, each followed by a line of dashes and by what Holdfast then does: its writes
// and its calls to providers in their order, its events, and the status. After every command Holdfast runs until
// it is at rest, unless the command has the word "unseen". Bytes that Holdfast made are shown by names such as
// password#1, which commands may use too, and bytes that the scenario typed are shown in quotes.
//
// A command is about the object or the Secret "app" unless it has name=. Specs and keys follow it as YAML, where null removes.
//
//	given                           Start a new case, with this spec if there is one, and show where it comes to rest.
//	apply, edit-spec                Set an object's spec, or merge a change into it.
//	delete-object, lose-status      Delete the object, or empty its status.
//	edit-secret, replace-secret     Write some keys, or the whole Secret, [by=MANAGER] [owner=KIND] [type=] [label=] [immutable].
//	flux-apply, flux-let-go         Have Flux apply these keys [by=MANAGER], or take the Secret out of its inventory.
//	delete-secret, delete-record    Delete one copy.
//	damage record|stamp [newer]     Make one copy unreadable, or a later release's.
//	backup, restore [secret] [record] [credentials] [in-place], import
//	                                Keep the namespace, put parts of it back, or run `holdfast import` on its record.
//	move NAMESPACE                  Run `holdfast move`.
//	delete-namespace                Delete all that is in it.
//	keep-copies                     Keep backup copies in this cluster from now on.
//	flux-brings-back, hand-over     Make the namespace the heir of the deleted one, or run `holdfast restore`.
//	restore-copies CLUSTER          Restore that cluster's backup namespace into this one's.
//	prune-secret [compacted]        Have Flux delete the Secret, which can then be read as it was, or no longer.
//	switch [cluster=] [namespace=]  Go on elsewhere. Clusters share the stores, the issuer and the backup.
//	wait DURATION                   Let time pass. Holdfast runs whenever it asked to be woken.
//	reconcile [once|crash]          Run until at rest, for one pass, or until a record is written and the controller dies.
//	restart                         Replace the controller with one that remembers nothing.
//	rotate, rollback, forget VALUE  Give an order. With no value, forget is for a Secret that no object declares.
//	set VALUE                       Enter the bytes that follow.
//	resolve take=SIDE [value=]      Settle a conflict.
//	claim                           Take over credentials that were issued elsewhere.
//	edit-store, delete-entry ENTRY  Change an entry such as vault/app by hand, or mark it as deleted.
//	snapshot-stores, restore-stores, empty-stores [only=STORE]
//	                                Keep what the stores hold, put that back, or lose it.
//	fail NAME HOW, mend NAME        Make a backend down, denying, slow, refusing or losing-replies, or the "policy" or the "copies" refusing.
//	delete-at-issuer, delete-listing CREDENTIAL
//	                                Delete a credential at its provider, or its IssuedCredential.
//	workload NAME up|paused|missing Say how far a Deployment is.
//	show                            Print the Secrets, the records, the stores and the credentials that work.
//
// To have the expected output written, run the tests with -rewrite, and then read the difference.
package scenario
