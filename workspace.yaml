load_from:
  - python_module:
      module_name: eigenterm.pipelines.definitions
      attribute: definitions
      location_name: eigenterm
