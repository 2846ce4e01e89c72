lessons:
  flags_file: 01-memory/user-config.yaml
  offers:
    - flag: getting_started_offered
      tool: Read
      path: '**/plan-build/SKILL.md'
      title: Getting Started
      skill: 00-system/skills/learning/getting-started/SKILL.md
      duration: 10-12 min
      topics: the building system, the 8 build types, skills for recurring work, the workspace
    - flag: create_folders_offered
      tool: Write
      path: '**/04-workspace/**'
      title: Create Folders
      skill: 00-system/skills/learning/create-folders/SKILL.md
      duration: 5 min
      topics: setting up the workspace, ways to organise it
  deep_dives:
    - {flag: learn_skills, title: Learn Skills, skill: 00-system/skills/learning/learn-skills/SKILL.md}
    - {flag: learn_integrations, title: Learn Integrations, skill: 00-system/skills/learning/learn-integrations/SKILL.md}
    - {flag: learn_nexus, title: Learn Nexus, skill: 00-system/skills/learning/learn-nexus/SKILL.md}
  tips:
    - flag: build_created
      tool: Write
      path: ['**/02-builds/**/*overview.md', '**/02-builds/**/01-planning/**']
      text: This is your first build. A build is work with an end. Its plan and progress live in 02-builds/, so any later session can pick it up.
    - flag: skill_loaded
      tool: Read
      path: ['**/03-skills/**/SKILL.md', '**/00-system/skills/**/SKILL.md']
      text: You just used a skill, a workflow that is written down once and run whenever you ask. Your own skills go in 03-skills/.
    - flag: workspace_used
      tool: Write
      path: '**/04-workspace/**'
      text: 04-workspace/ is yours. Keep your documents and results there, in whatever folders suit your work.
    - flag: memory_updated
      tool: Write
      path: ['**/01-memory/**/*goals.md', '**/01-memory/**/*core-learnings.md']
      text: Your memory was updated. What is in 01-memory/ is loaded in every session, so you need not explain it again.
    - flag: close_session_used
      tool: Read
      path: '**/close-session/SKILL.md'
      text: Closing a session saves your progress and what was learned. Do it each time you stop, and the next session starts from there.
    - flag: resume_update_reminder
      tool: Edit
      path: '**/02-builds/**/*04-steps.md'
      replaces: '\[ \]'
      adds: '\[[xX]\]'
      text: You ticked off a step. Update the build's resume context too, so that the next session knows where to continue.
    - flag: anti_patterns_warned.repeated_build_pattern
      tool: Write
      path: '**/02-builds/**'
      path_matches: '(?i)02-builds/([a-z]+/)?[^/]*[-_ ](v?[\d.]+|version\d*|w\d+|week\d*|jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?)/'
      text: This build's name ends in a number, month, week or version, which suggests work that comes back. Build a skill for it once, and run that each time.
