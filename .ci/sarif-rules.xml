<?xml version="1.0" encoding="utf-8"?>
<Properties>
  <!-- This rule fetches every address in the file, and the tests use no network. -->
  <Properties Key="SARIF2006.UrisShouldBeReachable.Options">
    <Property Key="RuleEnabled" Value="Disabled" Type="Driver.RuleEnabledState" />
  </Properties>
</Properties>
