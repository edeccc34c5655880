package dev.cairn.snapshot.internal.objects;

import java.util.ServiceLoader;

/** Opens stores whose address has one scheme. Found by {@link ServiceLoader}. */
public interface ObjectStoreProvider {
    String scheme();

    /** Creates nothing. */
    ObjectStore open(String location);
}
