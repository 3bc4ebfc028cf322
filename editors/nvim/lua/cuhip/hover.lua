-- Colours the assembly in a hover, and keeps an open hover up to date. Neovim colours a fence only
-- if it has a tree-sitter parser for the language, and we have syntax files.

local M = {}

local languages = { 'nvsass', 'ptx', 'amdgcn' }

---@param buffer integer
local function colour(buffer)
  local window = vim.fn.bufwinid(buffer)
  if window == -1 or vim.api.nvim_win_get_config(window).relative == '' then
    return
  end
  local lines = vim.api.nvim_buf_get_lines(buffer, 0, -1, false)
  local present = vim.tbl_filter(function(language)
    return vim.iter(lines):any(function(line)
      return line:find('^```+' .. language .. '$') ~= nil
    end)
  end, languages)
  if #present == 0 then
    return
  end
  vim.api.nvim_win_call(window, function()
    for _, language in ipairs(present) do
      vim.b.current_syntax = nil
      vim.cmd(('syntax include @cuhip_%s syntax/%s.vim'):format(language, language))
      local region = [[syntax region cuhipFence start=/^\z(```\+\)%s$/ end=/^\z1$/ keepend]]
      vim.cmd(region:format(language) .. ' contains=@cuhip_' .. language)
    end
    vim.cmd('syntax sync fromstart')
    -- Markdown's one colour for all code would be drawn over ours.
    vim.opt_local.winhighlight:append('@markup.raw.block.markdown:CuhipNothing')
  end)
end

function M.colour_fences()
  vim.api.nvim_create_autocmd('FileType', {
    group = vim.api.nvim_create_augroup('cuhip.hover', {}),
    pattern = 'markdown',
    -- Neovim starts tree-sitter after this event, and that clears the buffer's syntax.
    callback = vim.schedule_wrap(function(event)
      colour(event.buf)
    end),
  })
end

---Asks again for a buffer's open hover, if that is waiting for a compile.
---@param buffer integer
function M.refresh(buffer)
  local window = vim.b[buffer].lsp_floating_preview
  if
    buffer ~= vim.api.nvim_get_current_buf()
    or not window
    or not vim.api.nvim_win_is_valid(window)
  then
    return
  end
  local lines = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, false)
  if table.concat(lines):find('compiling…', 1, true) then
    -- Without `focus`, a second hover would move the cursor into the first.
    vim.lsp.buf.hover({ focus = false, border = vim.api.nvim_win_get_config(window).border })
  end
end

return M
