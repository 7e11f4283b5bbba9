# Short for `python dev.py COMMAND`, which also works where there is no make.
PYTHON ?= python3
COMMANDS := demo test lint lowest reproduce bench calibration generated

.PHONY: $(COMMANDS)
$(COMMANDS):
	$(if $(DATA),RQSTATS_DATA="$(DATA)") $(PYTHON) dev.py $@
