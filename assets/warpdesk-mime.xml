<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="text/x-matrix-market">
    <comment>Matrix Market matrix</comment>
    <sub-class-of type="text/plain"/>
    <glob pattern="*.mtx"/>
    <magic priority="60"><match type="string" offset="0" value="%%MatrixMarket"/></magic>
  </mime-type>
</mime-info>
