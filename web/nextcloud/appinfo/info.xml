<?xml version="1.0"?>
<info>
  <id>towline</id>
  <name>Towline</name>
  <summary>Upload by link</summary>
  <description>Adds "Upload by link" to the New menu in Files. Your Towline server downloads the file into the current folder.</description>
  <version>{version}</version>
  <licence>agpl</licence>
  <author>Towline</author>
  <namespace>Towline</namespace>
  <!-- Towline could not reach an app that is limited to groups. Towline has its own setting for a group. -->
  <types>
    <prevent_group_restriction/>
  </types>
  <category>files</category>
  <dependencies>
    <nextcloud min-version="{min}" max-version="{max}"/>
  </dependencies>
  <settings>
    <admin>OCA\Towline\AdminSettings</admin>
  </settings>
</info>
