from runfit import WORKFLOW, checked


configfile: checked("config.yaml")


include: WORKFLOW


rule default:
    input:
        rules.all.input,
