<?xml version="1.0"?>
<ruleset name="Cutline">
    <file>cutline</file>
    <file>tests</file>
    <arg name="extensions" value="php"/>
    <rule ref="PSR12"/>
    <rule ref="Generic.PHP.RequireStrictTypes"/>
    <rule ref="Generic.PHP.Syntax"/>
    <!-- WordPress is configured by defining constants and then loading it. -->
    <rule ref="PSR1.Files.SideEffects">
        <exclude-pattern>tests/site/*</exclude-pattern>
    </rule>
</ruleset>
