<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-wold">
    <comment>Wold project</comment>
    <icon name="wold"/>
    <glob pattern="*.wold"/>
  </mime-type>
</mime-info>
