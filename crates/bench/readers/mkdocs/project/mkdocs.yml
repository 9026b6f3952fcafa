site_name: Valley
site_url: !ENV SITE_ORIGIN
site_dir: ../site
theme:
  name: material
  font: false
  features: [navigation.instant, content.code.copy]
  palette:
    - scheme: default
      toggle: { icon: material/brightness-7, name: Dark theme }
    - scheme: slate
      toggle: { icon: material/brightness-4, name: Light theme }
markdown_extensions: [pymdownx.highlight, pymdownx.superfences]
