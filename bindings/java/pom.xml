<?xml version="1.0" encoding="UTF-8"?>
<!-- `make java` builds the native library, and then runs Maven with the properties below. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>dev.vivace</groupId>
  <artifactId>vivace</artifactId>
  <version>${revision}</version>
  <name>vivace</name>
  <description>Runs trained TensorFlow and Keras models on CPUs</description>
  <licenses>
    <license>
      <name>Apache-2.0</name>
    </license>
  </licenses>

  <properties>
    <revision>0-SNAPSHOT</revision>
    <vivace.build>${project.basedir}/../../build/release</vivace.build>
    <maven.compiler.release>11</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <version>5.10.2</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <directory>${vivace.build}/java</directory>
    <finalName>vivace</finalName>
    <resources>
      <resource>
        <directory>${vivace.build}/java/resources</directory>
      </resource>
      <resource>
        <directory>${project.basedir}/../..</directory>
        <includes><include>LICENSE</include></includes>
        <targetPath>META-INF</targetPath>
      </resource>
    </resources>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.13.0</version>
        <configuration>
          <failOnWarning>true</failOnWarning>
          <compilerArgs>
            <!-- Thread.getId is deprecated in Java 19, and its successor is not in Java 11. -->
            <arg>-Xlint:all,-deprecation,-options</arg>
            <arg>-Xdoclint:all/protected,-missing</arg>
          </compilerArgs>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.2.5</version>
        <configuration>
          <workingDirectory>${project.basedir}/../../tests/fixtures/api</workingDirectory>
          <!-- A heap of one size, all touched, so that a leak of native memory shows. -->
          <argLine>-Xms128m -Xmx128m -XX:+AlwaysPreTouch -Xcheck:jni</argLine>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <version>3.4.1</version>
        <configuration>
          <archive>
            <addMavenDescriptor>false</addMavenDescriptor>
            <manifestEntries>
              <Automatic-Module-Name>dev.vivace</Automatic-Module-Name>
              <Implementation-Version>${project.version}</Implementation-Version>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
