package dev.cairn.table;

/** What a change set does with a key that is staged more than once. Immutable. */
public enum DuplicateKeys {
    /** The commit fails and names the key. This is the default in replace and append. */
    REFUSE,
    /** The changes apply in order. This is the default in merge. */
    LAST_WINS
}
