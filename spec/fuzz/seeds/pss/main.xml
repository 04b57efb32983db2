<?xml version="1.0" encoding="UTF-8"?>
<problem>
  <description><name>Two &amp; one</name><problemid>7</problemid></description>
  <tasks>
    <task>
      <taskid>a</taskid>
      <taskpriority>10</taskpriority>
      <tasktimeout>2.5</tasktimeout>
      <networklatencytime>1</networklatencytime>
      <tasksourcepath><ts>src/a.cpp</ts></tasksourcepath>
      <taskoutputsetpath><to>out/a.txt</to></taskoutputsetpath>
      <taskcompilecommand><tc>g++ -O2 src/a.cpp</tc><tc>strip a.out</tc></taskcompilecommand>
      <taskexecutioncommand><![CDATA[./a.out > out/a.txt]]></taskexecutioncommand>
    </task>
    <task kind="last">
      <taskid>b</taskid>
      <dependencies><do>a</do></dependencies>
      <taskinputsetpath><ti>out/a.txt</ti><ti/></taskinputsetpath>
      <taskexecutioncommand>cat &#60; out/a.txt</taskexecutioncommand>
    </task>
  </tasks>
  <emp><checkpoints><cp>a</cp></checkpoints><executioncommands><ec>true</ec></executioncommands></emp>
  <rcp><rcpsourcepath>true</rcpsourcepath></rcp>
</problem>
