# make test-docs [PAGES="files python"] runs the commands of the how-to pages.
# make docs rewrites the pages that list every field and option.

PAGES ?= host_model python files aerosols forcing derivatives clusters extending single_column sun sounding ocean_mixing
DOCS_FOLDER ?= docs/reference

.PHONY: test-docs docs
test-docs: all
	$(TEST_PYTHON) validate/how_to/run_pages.py --data "$(DATA)" --library $(SHARED_LIB) \
	  $(foreach page,$(PAGES),$(or $(wildcard docs/*/$(page).md),$(error no page is named $(page))))

docs: $(BUILD)/bin/colphys
	bash validate/how_to/write_reference.sh $< "$(DOCS_FOLDER)"
