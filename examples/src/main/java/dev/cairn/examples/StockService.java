package dev.cairn.examples;

import static dev.cairn.codec.PrimaryKey.primaryKey;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.cairn.Cairn;
import dev.cairn.errors.CairnException;
import dev.cairn.errors.InvalidInputException;
import dev.cairn.table.StoreWriter;
import dev.cairn.table.Table;
import dev.cairn.table.WriterOptions;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Executors;

/** Counts stock over HTTP: {@code GET /stock/SKU} gives the units, and {@code POST /stock/SKU?N} adds N, or takes -N. */
public final class StockService {
    private static final String PATH = "/stock/";

    record Stock(String sku, int units) {}

    private record Reply(int status, String text) {}

    private final Table<Stock> stock;

    private StockService(StoreWriter db) {
        // The same call at every start. A synced write is on disk before the client hears of it.
        this.stock = db.table("stock", Stock.class, primaryKey("sku")).synced();
    }

    public static void main(String[] args) throws IOException {
        if (args.length != 2) {
            System.err.println("usage: StockService STORE PORT");
            System.exit(2);
        }
        HttpServer server = HttpServer.create(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(args[1])), 0);
        StoreWriter db = Cairn.open(
                args[0],
                WriterOptions.defaults().publishEvery(Duration.ofSeconds(5)).cleanEvery(Duration.ofHours(1)));
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            server.stop(0);
            db.close(); // Publishes what is left. After a crash, the next start recovers it instead.
        }));
        server.createContext(PATH, new StockService(db)::handle);
        server.setExecutor(Executors.newFixedThreadPool(8));
        server.start();
        System.out.println("listening on port " + server.getAddress().getPort());
    }

    private void handle(HttpExchange exchange) throws IOException {
        String sku = exchange.getRequestURI().getPath().substring(PATH.length());
        Reply reply;
        try {
            reply = switch (exchange.getRequestMethod()) {
                case "GET" -> units(stock.get(stock.key(sku)));
                case "POST" ->
                    units(add(sku, Integer.parseInt(exchange.getRequestURI().getQuery())));
                default -> new Reply(405, "use GET or POST");
            };
        } catch (InvalidInputException | IllegalArgumentException | ArithmeticException e) {
            reply = new Reply(400, String.valueOf(e.getMessage()));
        } catch (CairnException e) {
            reply = new Reply(503, String.valueOf(e.getMessage()));
        }
        try (exchange) {
            byte[] body = (reply.text() + "\n").getBytes(UTF_8);
            exchange.sendResponseHeaders(reply.status(), body.length);
            exchange.getResponseBody().write(body);
        }
    }

    /** Other writes to the key wait while the function runs, so no two clients get the last unit. */
    private Optional<Stock> add(String sku, int change) {
        return stock.compute(stock.key(sku), current -> {
            int units = current.map(Stock::units).orElse(0);
            if (Math.addExact(units, change) < 0) {
                throw new IllegalArgumentException("only " + units + " left");
            }
            return Optional.of(new Stock(sku, units + change));
        });
    }

    private static Reply units(Optional<Stock> found) {
        return found.map(row -> new Reply(200, Integer.toString(row.units()))).orElse(new Reply(404, "unknown"));
    }
}
