#!/bin/bash
# Runs a broker and its tools once, in a network namespace of its own, and archives the classes that they load.
# That halves the time that each later start takes.
set -euo pipefail
cd /tmp
PATH=/opt/kafka/bin:$PATH
mkdir -p /dev
mknod /dev/null c 1 3
mknod /dev/random c 1 8
mknod /dev/urandom c 1 9
ip link set lo up
hostname localhost
echo '127.0.0.1 localhost' >/etc/hosts
export KAFKA_OPTS=-XX:DumpLoadedClassList=/tmp/%p.classes

login='org.apache.kafka.common.security.plain.PlainLoginModule required username="a" password="a" user_a="a";'
scram='org.apache.kafka.common.security.scram.ScramLoginModule required'
printf '%s\n' security.protocol=SASL_PLAINTEXT sasl.mechanism=PLAIN "sasl.jaas.config=$login" >client.properties
keytool -genkeypair -keyalg EC -dname CN=localhost -keystore keys.p12 -storepass secret
cat >secured.properties <<END
security.protocol=SASL_SSL
ssl.truststore.location=keys.p12
ssl.truststore.password=secret
sasl.mechanism=SCRAM-SHA-512
sasl.jaas.config=$scram username="a" password="a";
END
printf '%s\n' appender.out.{type=Console,name=out,layout.type=PatternLayout} rootLogger.{level=INFO,appenderRef.out.ref=out} >log4j2.properties
cat >server.properties <<END
node.id=0
process.roles=broker,controller
log.dirs=/tmp/log
listeners=SASL_PLAINTEXT://localhost:9092,SASL_SSL://localhost:9093,CONTROLLER://localhost:9090
inter.broker.listener.name=SASL_PLAINTEXT
controller.listener.names=CONTROLLER
listener.security.protocol.map=SASL_PLAINTEXT:SASL_PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
controller.quorum.voters=0@localhost:9090
sasl.enabled.mechanisms=PLAIN
sasl.mechanism.inter.broker.protocol=PLAIN
listener.name.sasl_plaintext.plain.sasl.jaas.config=$login
listener.name.sasl_ssl.sasl.enabled.mechanisms=SCRAM-SHA-512
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=$scram;
ssl.keystore.location=keys.p12
ssl.keystore.password=secret
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:a;User:ANONYMOUS
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
group.initial.rebalance.delay.ms=0
END

kafka-storage.sh format --config server.properties --cluster-id AAAAAAAAAAAAAAAAAAAAAg
KAFKA_LOG4J_OPTS=-Dlog4j2.configurationFile=log4j2.properties kafka-server-start.sh server.properties &
server=$!
# A tool gives up after a minute, and on a busy machine the broker takes longer than that.
until (: </dev/tcp/127.0.0.1/9092) 2>/dev/null; do
  kill -0 "$server"
  sleep 1
done
at=(--bootstrap-server localhost:9092)
kafka-topics.sh "${at[@]}" --command-config client.properties --create --topic a
kafka-configs.sh "${at[@]}" --command-config client.properties --alter --user a --add-config 'SCRAM-SHA-512=[password=a]'
kafka-configs.sh "${at[@]}" --command-config client.properties --describe --entity-type topics
kafka-acls.sh "${at[@]}" --command-config client.properties --add --allow-principal User:a --topic a
kafka-topics.sh --bootstrap-server localhost:9093 --command-config secured.properties --describe
kafka-metadata-quorum.sh "${at[@]}" --command-config client.properties describe --replication
echo a | kafka-console-producer.sh "${at[@]}" --producer.config client.properties --topic a
kafka-console-consumer.sh "${at[@]}" --consumer.config client.properties --topic a --from-beginning --max-messages 1
kill "$server"
wait "$server" || true

# Each list numbers its classes in its own way.
sed 's/ id: [0-9]*$//' ./*.classes | awk '!seen[$0]++' >all
KAFKA_OPTS='-Xshare:dump -XX:SharedClassListFile=/tmp/all -XX:SharedArchiveFile=/tmp/classes.jsa' kafka-run-class.sh
