package dev.cairn.kv.internal.rocks;

import dev.cairn.errors.CairnException;
import dev.cairn.errors.CorruptionException;
import dev.cairn.kv.internal.LocalFiles;
import java.nio.file.Path;
import java.util.List;
import org.rocksdb.Options;
import org.rocksdb.RocksDBException;
import org.rocksdb.SstFileReader;

/** Says why a database did not open. For some damage to an SST file, RocksDB names only the MANIFEST that lists it. */
final class OpenFailure {
    private OpenFailure() {}

    static CairnException explain(Path directory, RocksDBException cause) {
        CairnException failure = RocksRuntime.translate("open", directory, cause);
        if (!(failure instanceof CorruptionException)
                || String.valueOf(cause.getMessage()).contains(".sst")) {
            return failure;
        }
        List<Path> unreadable = LocalFiles.list(directory).stream()
                .filter(file -> file.toString().endsWith(".sst") && !opens(file))
                .toList();
        if (unreadable.isEmpty()) {
            return failure;
        }
        // RocksDB's words stay, since a crash can leave an unfinished file that is not at fault.
        return new CorruptionException(
                directory.toString(), "cannot read " + unreadable + ", and RocksDB says: " + cause.getMessage(), cause);
    }

    private static boolean opens(Path sst) {
        try (Options options = new Options();
                SstFileReader reader = new SstFileReader(options)) {
            reader.open(RocksRuntime.path(sst));
            return true;
        } catch (RocksDBException e) {
            return false;
        }
    }
}
