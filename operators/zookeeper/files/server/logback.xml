<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <encoder>
      <pattern>%d{ISO8601} %-5level [%thread] %logger{0}: %msg%n</pattern>
    </encoder>
  </appender>
  <!-- These would log every probe. -->
  <logger name="org.apache.zookeeper.server.NIOServerCnxn" level="WARN" />
  <logger name="org.apache.zookeeper.server.NettyServerCnxn" level="WARN" />
  <logger name="org.apache.zookeeper.server.command" level="WARN" />
  <root level="${log.level}">
    <appender-ref ref="console" />
  </root>
</configuration>
