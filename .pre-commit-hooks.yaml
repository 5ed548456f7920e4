# fatscan-pins(7) shows how a project uses it. pre-commit builds fatscan, which needs the libraries of docs/packaging.md.
- id: fatscan
  name: fatscan
  description: Fail if the locked dependencies do not load on the machines that args name.
  entry: fatscan --each
  language: python
  files: (^|/)(uv\.lock|poetry\.lock|pixi\.lock|pylock(\.[^/.]+)?\.toml)$
  require_serial: true
