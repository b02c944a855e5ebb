/* internal.h: the steps of an audit. */
#pragma once
#include "audit/audit.h"

/* The metadata of a device or of an inactive volume, and that of the inactive volumes in it. */
struct contents {
	struct metadata metadata;
	enum unchecked_reason unchecked_reason;
	struct contents *inner; /* one for each of metadata.volumes, or nullptr */
};

/* What an audit knows about one topology node. An array of these is indexed by node->index. */
struct node_state {
	/* Whether the node is under a target, and whether it is a target or on one. */
	bool is_below_target, is_at_or_above_target;
	bool is_named; /* a drive that may be woken */
	bool needs_power_state;
	enum power_state power;
	bool is_locked; /* os_is_drive_under_test() or usage_is_drive_locked() */
	const struct mount *mount;
	struct contents contents;
	bool has_layer;
};

static inline bool is_in_scope(const struct node_state *state)
{
	return state->is_below_target || state->is_at_or_above_target;
}

static inline bool has_active_upper(const struct topology_node *node)
{
	/* An array that is assembled but not started has no size. */
	return node->upper.count > 0 && node->upper.items[0]->size_bytes > 0;
}

/* Sets `power`, `is_locked` and `contents` for the nodes in scope, for many nodes at a time. */
void read_node_states(const struct topology *topology, struct node_state *states);
void free_contents(struct contents *contents);

/* Returns whether `volume`, which the metadata of `node` describes, is to be skipped because the
 * topology has it. */
[[nodiscard]] bool is_volume_active(const struct topology_node *node,
				    const struct inner_volume *volume);

/* Sets *root to the tree of layers on `disk`, even if memory runs out and it returns -ENOMEM. */
[[nodiscard]] int build_layers(const struct topology_node *disk, struct node_state *states,
			       struct layer **root);

/* Appends a copy of `layer` to the children of `parent`, which may be nullptr. Returns the copy, or
 * nullptr if memory runs out. */
[[nodiscard]] struct layer *add_layer(struct layer *parent, const struct layer *layer);
void free_layers(struct layer *root);

/* Sets each drive's `probe` from the saved results of this user, and of the user who ran sudo. */
void load_saved_probes(struct audit *audit);

/* Updates *entry from one result of the server's lookup response. */
void merge_drive_document(const json_t *document, struct catalogue_entry *entry);

void check_drive(const struct audited_drive *drive, struct finding_list *findings);
void check_alignment(const struct audited_drive *drive, struct finding_list *findings);
void check_layers(const struct audited_drive *drive, struct finding_list *findings);

/* Returns the layer after `layer` in preorder, or nullptr. */
[[nodiscard]] const struct layer *get_next_layer(const struct layer *layer);
