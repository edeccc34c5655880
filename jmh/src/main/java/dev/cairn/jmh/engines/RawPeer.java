package dev.cairn.jmh.engines;

/** A peer, which stores the bytes that Cairn's codec makes. */
interface RawPeer extends Contender.Writable {
    /** Fills a new, empty database, and leaves it in its best state for reading. */
    void load(int rows);
}
