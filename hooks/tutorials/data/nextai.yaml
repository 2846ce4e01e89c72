skills:
  agents:
    product-owner: [refinement-product-requirements]
    technical-architect: [refinement-technical-specs]
    developer: [executing-plans]
    reviewer: [reviewer-checklist]
    investigator: [testing-investigator]
    document-writer: [documentation-recaps]
  templates: .nextai/templates/commands
  prefix: nextai-
