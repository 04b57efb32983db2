<!-- Searches for a key, short ones first. The last task would take hours, but the monitor stops
     the run once the key is found. Run it with: mw run problem.xml -->
<problem>
  <description>
    <name>Key search</name>
  </description>
  <tasks>
    <task>
      <taskid>digits6</taskid>
      <taskpriority>100</taskpriority>
      <tasksourcepath><ts>search.cpp</ts></tasksourcepath>
      <taskoutputsetpath><to>digits6.out</to></taskoutputsetpath>
      <taskcompilecommand><tc>g++ -O2 -o search search.cpp</tc></taskcompilecommand>
      <taskexecutioncommand>
        echo 0 999999 | ./search > digits6.out
      </taskexecutioncommand>
    </task>
    <task>
      <taskid>digits7</taskid>
      <taskpriority>90</taskpriority>
      <tasksourcepath><ts>search.cpp</ts></tasksourcepath>
      <taskoutputsetpath><to>digits7.out</to></taskoutputsetpath>
      <taskcompilecommand><tc>g++ -O2 -o search search.cpp</tc></taskcompilecommand>
      <taskexecutioncommand>
        echo 1000000 9999999 | ./search > digits7.out
      </taskexecutioncommand>
    </task>
    <task>
      <taskid>digits10</taskid>
      <taskpriority>50</taskpriority>
      <tasksourcepath><ts>search.cpp</ts></tasksourcepath>
      <taskoutputsetpath><to>digits10.out</to></taskoutputsetpath>
      <taskcompilecommand><tc>g++ -O2 -o search search.cpp</tc></taskcompilecommand>
      <taskexecutioncommand>
        echo 10000000 9999999999 | ./search > digits10.out
      </taskexecutioncommand>
    </task>
    <task>
      <taskid>digits12</taskid>
      <taskpriority>20</taskpriority>
      <tasksourcepath><ts>search.cpp</ts></tasksourcepath>
      <taskoutputsetpath><to>digits12.out</to></taskoutputsetpath>
      <taskcompilecommand><tc>g++ -O2 -o search search.cpp</tc></taskcompilecommand>
      <taskexecutioncommand>
        echo 10000000000 999999999999 | ./search > digits12.out
      </taskexecutioncommand>
    </task>
    <task>
      <taskid>digits13</taskid>
      <taskpriority>1</taskpriority>
      <tasksourcepath><ts>search.cpp</ts></tasksourcepath>
      <taskoutputsetpath><to>digits13.out</to></taskoutputsetpath>
      <taskcompilecommand><tc>g++ -O2 -o search search.cpp</tc></taskcompilecommand>
      <taskexecutioncommand>
        echo 1000000000000 9999999999999 | ./search > digits13.out
      </taskexecutioncommand>
    </task>
  </tasks>
  <emp>
    <emptimeout>60</emptimeout>
    <checkpoints>
      <cp>digits6</cp> <cp>digits7</cp> <cp>digits10</cp> <cp>digits12</cp>
    </checkpoints>
    <executioncommands><ec>sh monitor.sh</ec></executioncommands>
  </emp>
  <rcp><rcpsourcepath>sh report.sh</rcpsourcepath></rcp>
</problem>
