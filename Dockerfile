FROM python:3.14-slim-trixie AS build
WORKDIR /src
COPY pyproject.toml README.md LICENSE ./
COPY models models
COPY service service
COPY training training
# The environment gets no pip of its own. Its bytecode is compiled now, as it is read-only later.
RUN python -m pip wheel --no-cache-dir --no-deps --wheel-dir dist . \
    && python -m venv --without-pip /opt/hyst \
    && python -m pip --python /opt/hyst/bin/python install --no-cache-dir dist/*.whl \
    && mkdir /data

FROM python:3.14-slim-trixie
COPY --from=build /opt/hyst /opt/hyst
COPY --from=build --chown=10001:10001 /data /data
# On this address the service starts only if given HYST_API_KEYS, or HYST_ALLOW_NO_AUTH.
ENV PATH=/opt/hyst/bin:$PATH \
    HYST_HOST=0.0.0.0 \
    HYST_PORT=8000 \
    HYST_STORE=sqlite:///data/sessions.db
USER 10001:10001
VOLUME /data
EXPOSE 8000
# The image has no curl, and urllib would go through any HTTP_PROXY.
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["python", "-c", \
    "import http.client, os, sys; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['HYST_PORT']), timeout=4); c.request('GET', '/readyz'); sys.exit(c.getresponse().status != 200)"]
ENTRYPOINT ["hyst"]
CMD ["serve"]
