<?xml version="1.0"?>
<ruleset name="Towline">
  <file>web/nextcloud</file>
  <file>test/support/nextcloud-host</file>
  <arg name="extensions" value="php"/>
  <rule ref="Generic.PHP.Syntax"/>
  <rule ref="PSR12"/>
  <!-- The stand-in for Nextcloud declares many small classes in each file. -->
  <rule ref="PSR1">
    <exclude-pattern>test/*</exclude-pattern>
  </rule>
</ruleset>
