from runfit import WORKFLOW


configfile: "config.yaml"


include: WORKFLOW


rule default:
    input:
        rules.all.input,
