<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="notes" tests="9" failures="3" errors="0" skipped="5" time="1.234">
    <testcase classname="notes" name="the scan is complete"></testcase>
    <testcase classname="notes" name="command-injection diff (branch) 36439a9a" file="index.js">
      <failure message="critical, confirmed: diff runs its branch argument as a shell command.">critical, confirmed: diff runs its branch argument as a shell command.&#xA;At index.js:4:9&#xA;Evidence: started /usr/bin/marker&#xA;Evidence: the control call did not&#xA;Fix: Start the program without a shell and pass each value as its own argument. Quote each value for a remote shell. Allow no program that starts others, such as find, awk or git.&#xA;Reproduce: mcpscan call . diff &#39;{&#34;branch&#34;:&#34;x; marker&#34;}&#39; -- node index.js --with-a-long-option --and-another-one --and-a-third</failure>
    </testcase>
    <testcase classname="notes" name="command-injection log (branch) c3032e5f" file="index.js">
      <failure message="critical, confirmed: log runs its branch argument as a shell command.">critical, confirmed: log runs its branch argument as a shell command.&#xA;At index.js:4:9&#xA;Evidence: started /usr/bin/marker&#xA;Evidence: the control call did not&#xA;Fix: Start the program without a shell and pass each value as its own argument. Quote each value for a remote shell. Allow no program that starts others, such as find, awk or git.&#xA;Reproduce: mcpscan call . log &#39;{&#34;branch&#34;:&#34;x; marker&#34;}&#39; -- node index.js --with-a-long-option --and-another-one --and-a-third</failure>
    </testcase>
    <testcase classname="notes" name="secret-exposure config 34ef58ee" file="index.js">
      <failure message="high, confirmed: config returns API_TOKEN to the model.">high, confirmed: config returns API_TOKEN to the model.&#xA;At index.js:1:1&#xA;Fix: Return only the fields that the caller needs, and strip credentials from errors and logs.</failure>
    </testcase>
    <testcase classname="notes" name="path-traversal open (path) e5ad3ace" file="index.js">
      <skipped message="medium, likely: open takes any path.">medium, likely: open takes any path.&#xA;At index.js:7:1&#xA;Fix: Resolve the path, symlinks included, and check that it is inside the root by whole path elements.</skipped>
    </testcase>
    <testcase classname="notes" name="powerful-tool log c2a6994e" file="index.js">
      <skipped message="info, confirmed: log starts git.">info, confirmed: log starts git.&#xA;At index.js:6:1&#xA;Fix: Offer narrower tools where they would do, and mark this one destructive so that clients ask first.</skipped>
    </testcase>
    <testcase classname="notes" name="signature-match 78baa08e" file="index.js">
      <skipped message="info, possible: The code matches process-start.">info, possible: The code matches process-start.&#xA;At index.js:1:1&#xA;Fix: Nothing, if the server needs the capability. Check that no argument reaches it unchecked.</skipped>
    </testcase>
    <testcase classname="notes" name="signature-match 18f271cf" file="index.js">
      <skipped message="info, possible: The code matches environment-read.">info, possible: The code matches environment-read.&#xA;At index.js:7:1&#xA;Fix: Nothing, if the server needs the capability. Check that no argument reaches it unchecked.</skipped>
    </testcase>
    <testcase classname="notes" name="not examined">
      <skipped message="open: not reached: no such project">open: not reached: no such project&#xA;vendor.min.js: it is minified and has no source map</skipped>
    </testcase>
  </testsuite>
</testsuites>
