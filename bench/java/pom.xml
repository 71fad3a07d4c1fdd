<?xml version="1.0" encoding="UTF-8"?>
<!-- JMH on the logreg workload, beside TensorFlow Java. `make bench-java` runs it. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>dev.vivace</groupId>
  <artifactId>bench</artifactId>
  <version>0</version>

  <properties>
    <vivace.build>${project.basedir}/../../build/release</vivace.build>
    <tensorflow.version>1.1.0</tensorflow.version>
    <!-- Before version 1, this is tensorflow-core-api. -->
    <tensorflow.native>tensorflow-core-native</tensorflow.native>
    <maven.compiler.release>11</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.vivace</groupId>
      <artifactId>vivace</artifactId>
      <version>0</version>
      <scope>system</scope>
      <systemPath>${vivace.build}/java/vivace.jar</systemPath>
    </dependency>
    <dependency>
      <groupId>org.tensorflow</groupId>
      <artifactId>tensorflow-core-api</artifactId>
      <version>${tensorflow.version}</version>
    </dependency>
    <dependency>
      <groupId>org.tensorflow</groupId>
      <artifactId>${tensorflow.native}</artifactId>
      <version>${tensorflow.version}</version>
      <classifier>linux-x86_64</classifier>
    </dependency>
    <dependency>
      <groupId>org.openjdk.jmh</groupId>
      <artifactId>jmh-generator-annprocess</artifactId>
      <version>1.37</version>
    </dependency>
  </dependencies>

  <build>
    <directory>${vivace.build}/bench/java</directory>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.13.0</version>
      </plugin>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.6.1</version>
        <executions>
          <execution>
            <phase>compile</phase>
            <goals>
              <goal>build-classpath</goal>
            </goals>
            <configuration>
              <outputFile>${project.build.directory}/classpath</outputFile>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
