#!/bin/bash
# Starts a class from Kafka's jars, with the variables that Kafka's own launcher reads. Its defaults suit a small machine.
options="${KAFKA_HEAP_OPTS:--Xmx256m} ${KAFKA_JVM_PERFORMANCE_OPTS:--XX:+UseSerialGC -XX:TieredStopAtLevel=1}"
plain_log=-Dlog4j2.loggerContextFactory=org.apache.logging.log4j.simple.SimpleLoggerContextFactory
options+=" ${KAFKA_LOG4J_OPTS:-$plain_log -Dorg.apache.logging.log4j.simplelog.level=WARN}"
options+=" $KAFKA_JMX_OPTS $KAFKA_OPTS -XX:-UsePerfData"
[[ ! -f /opt/kafka/classes.jsa ]] || options+=' -XX:SharedArchiveFile=/opt/kafka/classes.jsa'
read -ra words <<<"$options"

# The archive is used only with the jars in the order in which it was made.
LC_COLLATE=C
jars=$(printf '%s:' /opt/kafka/libs/*.jar)
exec java "${words[@]}" -cp "$jars$CLASSPATH" "$@"
