import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.FileInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * The few calls of a schema registry that the plans make. It keeps everything in the schemas topic, through
 * Kafka's own clients and the kafkastore.* settings, so wrong settings stop it as they would stop Confluent's.
 */
public class RegistryStandIn {
  private final Map<String, String> store = new HashMap<>();
  private final TopicPartition partition;
  private final KafkaProducer<String, String> producer;
  private final KafkaConsumer<String, String> consumer;

  RegistryStandIn(Properties settings) {
    var client = new Properties();
    for (var name : settings.stringPropertyNames()) {
      if (name.startsWith("kafkastore.")) client.put(name.substring("kafkastore.".length()), settings.get(name));
    }
    client.put("enable.auto.commit", "false");
    client.put("allow.auto.create.topics", "false");
    client.remove("group.id");
    partition = new TopicPartition(client.getProperty("topic"), 0);
    consumer = new KafkaConsumer<>(client, new StringDeserializer(), new StringDeserializer());
    if (consumer.partitionsFor(partition.topic()).size() != 1) throw new IllegalStateException("no schemas topic");
    consumer.assign(List.of(partition));
    consumer.seekToBeginning(List.of(partition));
    producer = new KafkaProducer<>(client, new StringSerializer(), new StringSerializer());
  }

  void catchUp() {
    long end = consumer.endOffsets(List.of(partition)).get(partition);
    while (consumer.position(partition) < end) {
      for (var record : consumer.poll(Duration.ofSeconds(1))) store.put(record.key(), record.value());
    }
  }

  long write(String key, String value) throws Exception {
    return producer.send(new ProducerRecord<>(partition.topic(), key, value)).get().offset();
  }

  /** The body of the answer, or null for 404. */
  String answer(String method, String path, String body) throws Exception {
    catchUp();
    if (method.equals("PUT") && path.equals("/config")) {
      write(path, body.replace("\"compatibility\"", "\"compatibilityLevel\""));
      return body;
    }
    if (method.equals("POST") && path.endsWith("/versions")) {
      long id = write(path + "/latest", body) + 1;
      write("/schemas/ids/" + id, body);
      return "{\"id\":" + id + "}";
    }
    if (method.equals("DELETE")) {
      write(path + "/versions/latest", null);
      return "[1]";
    }
    return store.getOrDefault(path, path.equals("/config") ? "{\"compatibilityLevel\":\"BACKWARD\"}" : null);
  }

  void serve(HttpExchange exchange) throws IOException {
    int status;
    String reply;
    try {
      var body = new String(exchange.getRequestBody().readAllBytes(), StandardCharsets.UTF_8);
      reply = answer(exchange.getRequestMethod(), exchange.getRequestURI().getPath(), body);
      status = reply == null ? 404 : 200;
    } catch (Exception error) {
      reply = error.toString();
      status = 500;
    }
    var bytes = String.valueOf(reply).getBytes(StandardCharsets.UTF_8);
    exchange.sendResponseHeaders(status, bytes.length);
    exchange.getResponseBody().write(bytes);
    exchange.close();
  }

  public static void main(String[] arguments) throws Exception {
    var settings = new Properties();
    settings.load(new FileInputStream(arguments[0]));
    var registry = new RegistryStandIn(settings);
    registry.catchUp();
    var server = HttpServer.create(new InetSocketAddress(URI.create(settings.getProperty("listeners")).getPort()), 0);
    server.createContext("/", registry::serve);
    server.start();
  }
}
