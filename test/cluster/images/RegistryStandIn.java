import com.sun.net.httpserver.BasicAuthenticator;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.io.FileInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import javax.security.auth.login.Configuration;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.metrics.JmxReporter;
import org.apache.kafka.common.metrics.KafkaMetricsContext;
import org.apache.kafka.common.metrics.Measurable;
import org.apache.kafka.common.metrics.MetricConfig;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.security.ssl.DefaultSslEngineFactory;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.common.utils.Time;

/**
 * The few calls of a schema registry that the plans make. It keeps everything in the schemas topic, through
 * Kafka's own clients and the kafkastore.* settings, so wrong settings stop it as they would stop Confluent's.
 * It reads Confluent's settings for TLS and logins too. It elects no leader, and forwards nothing.
 */
public class RegistryStandIn {
  private final Map<String, String> store = new HashMap<>();
  private final TopicPartition partition;
  private final KafkaProducer<String, String> producer;
  private final KafkaConsumer<String, String> consumer;
  private volatile int errors;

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
    if (path.equals("/v1/metadata/version")) return "{}";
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
      errors++;
    }
    var bytes = String.valueOf(reply).getBytes(StandardCharsets.UTF_8);
    exchange.sendResponseHeaders(status, bytes.length);
    exchange.getResponseBody().write(bytes);
    exchange.close();
  }

  /** Two of Confluent's beans, under their names. */
  void publishMetrics() {
    var context = new KafkaMetricsContext("kafka.schema.registry");
    var metrics = new Metrics(new MetricConfig(), List.of(new JmxReporter()), Time.SYSTEM, context);
    metrics.addMetric(metrics.metricName("master-slave-role", "master-slave-role"), (Measurable) (config, now) -> 1);
    var failed = metrics.metricName("request-error-total", "jersey-metrics", Map.of("http_status_code", "5xx"));
    metrics.addMetric(failed, (Measurable) (config, now) -> errors);
  }

  static Properties load(String path) throws IOException {
    var properties = new Properties();
    properties.load(new FileInputStream(path));
    return properties;
  }

  static HttpServer listen(URI listener, Properties settings) throws IOException {
    var address = new InetSocketAddress(listener.getHost(), listener.getPort());
    if (listener.getScheme().equals("http")) return HttpServer.create(address, 0);
    var tls = new DefaultSslEngineFactory();
    tls.configure(new ConfigDef().withClientSslSupport().parse(settings));
    var server = HttpsServer.create(address, 0);
    server.setHttpsConfigurator(new HttpsConfigurator(tls.sslContext()));
    return server;
  }

  static BasicAuthenticator logins(Properties settings) throws IOException {
    var realm = settings.getProperty("authentication.realm");
    var module = Configuration.getConfiguration().getAppConfigurationEntry(realm)[0];
    var users = load((String) module.getOptions().get("file"));
    return new BasicAuthenticator(realm) {
      @Override
      public boolean checkCredentials(String user, String password) {
        return (password + "," + settings.getProperty("authentication.roles")).equals(users.get(user));
      }
    };
  }

  public static void main(String[] arguments) throws Exception {
    var settings = load(arguments[0]);
    var registry = new RegistryStandIn(settings);
    registry.catchUp();
    registry.publishMetrics();
    var listener = URI.create(settings.getProperty("listeners"));
    var server = listen(listener, settings);

    // The URL is put together as Confluent's followers do it.
    var advertised = URI.create(listener.getScheme() + "://" + settings.get("host.name") + ":" + listener.getPort());
    new Socket(advertised.parseServerAuthority().getHost(), advertised.getPort()).close();
    System.out.println("Advertised as " + advertised);

    var api = server.createContext("/", registry::serve);
    if ("BASIC".equals(settings.get("authentication.method"))) {
      api.setAuthenticator(logins(settings));
      server.createContext(settings.getProperty("authentication.skip.paths"), registry::serve);
    }
    server.start();
  }
}
